package pillar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
)

// layered is some pillar data and, while explaining, the layers that were merged to make it.
type layered struct {
	values *data.Map
	layers []layer
}

// layer is what one file or module gave.
type layer struct {
	values  *data.Map
	pos     func(line int) diag.Pos
	removes bool // merging it took the explained key away
}

// single returns the data that a source without lines gave.
func (c *compilation) single(source string, values *data.Map) layered {
	return c.located(values, external.Named(source))
}

func (c *compilation) located(values *data.Map, pos func(line int) diag.Pos) layered {
	if c.explaining == nil {
		return layered{values: values}
	}
	// Later steps change values in place: includes are taken out, and keys decrypted.
	return layered{values, []layer{{values: data.Clone(values), pos: pos}}}
}

// merge lays upper over lower.
func (c *compilation) merge(lower, upper layered) layered {
	return c.mergeBy(c.newMerger(), lower, upper)
}

func (c *compilation) newMerger() *nested.Merger {
	return nested.NewMerger(c.strategy, c.settings.JoinLists)
}

// mergeBy may use up a lower that the merger made. Every merge of a compilation is made here, so the explanation cannot drift from the answer.
func (c *compilation) mergeBy(merger *nested.Merger, lower, upper layered) layered {
	merged := layered{values: lower.values, layers: slices.Concat(lower.layers, upper.layers)}
	if upper.values.Len() == 0 {
		return merged
	}
	_, _, before := follow(lower.values, c.explaining)
	merged.values = merger.Merge(lower.values, upper.values)
	if len(upper.layers) > 0 {
		if _, _, after := follow(merged.values, c.explaining); before && !after {
			for i := len(merged.layers) - 1; i >= len(lower.layers); i-- {
				if _, ok := nested.Step(merged.layers[i].values, c.explaining[0]); ok {
					merged.layers[i].removes = true
					break
				}
			}
		}
	}
	return merged
}

// under returns the data moved below a path such as a:b.
func (p layered) under(path string) layered {
	wrap := func(values *data.Map) *data.Map {
		outer := new(data.Map)
		nested.Set(outer, path, ":", values)
		return outer
	}
	moved := layered{values: wrap(p.values)}
	for _, l := range p.layers {
		moved.layers = append(moved.layers, layer{values: wrap(l.values), pos: l.pos})
	}
	return moved
}

// follow returns the value at a path, and the line of the last key on the way that has one.
func follow(from data.Value, path []string) (value data.Value, line int, found bool) {
	for _, step := range path {
		if m, ok := from.(*data.Map); ok {
			line = cmp.Or(m.Line(step), line)
		}
		if from, found = nested.Step(from, step); !found {
			return nil, line, false
		}
	}
	return from, line, true
}

func (c *Compiler) explain(ctx context.Context, env *module.Env, override *data.Map, key, delimiter string) (*data.Map, error) {
	path := strings.Split(key, cmp.Or(delimiter, ":"))
	pillar, err := c.compileIn(ctx, *env, override, path)
	if err != nil {
		return nil, err
	}
	sources := new(data.List)
	for _, l := range pillar.layers {
		value, line, found := follow(l.values, path)
		source := data.NewMap("source", l.pos(line).String())
		switch {
		case found:
			source.Set("value", c.site.Secrets.HideIn(value))
		case l.removes:
			source.Set("removed", true)
		default:
			continue
		}
		// A file that is merged twice counts where it was merged last.
		sources.Items = slices.DeleteFunc(sources.Items, func(earlier data.Value) bool { return data.Equal(earlier, source) })
		sources.Append(source)
	}
	value, _, found := follow(pillar.values, path)
	return data.NewMap("value", c.site.Secrets.HideIn(value), "found", found, "sources", sources), nil
}
