package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/external/decrypt"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site/topfile"
)

// slsLoader renders the pillar files of one environment for one host.
type slsLoader struct {
	*compilation
	section topfile.Section
	// seen holds each file's own values. A second include of it gets those, which also ends a loop.
	seen map[string]layered
}

// include is one item of a file's include list.
type include struct {
	name     string
	Key      string    `arg:"key"`
	Defaults *data.Map `arg:"defaults"`
	_        struct{}  `unknown:"warn"`
}

func (l *slsLoader) expand(ctx context.Context, pattern string) []string {
	names, err := l.tree.Expand(ctx, l.section.Saltenv, pattern)
	if err != nil {
		l.fail(err)
	}
	return names
}

// orItself lets a pattern that matched nothing go on, to be reported as missing.
func orItself(matches []string, pattern string) []string {
	if len(matches) == 0 {
		return []string{pattern}
	}
	return matches
}

// load returns a file merged with its includes. It records faults and goes on, so that all are reported at once.
func (l *slsLoader) load(ctx context.Context, name string, variables *data.Map, namedAt diag.Pos) layered {
	l.seen[name] = layered{}
	ref, text, err := fileserver.FindSLS(ctx, l.env.Files, l.section.Saltenv, name)
	if errors.Is(err, fs.ErrNotExist) {
		if !l.mayBeMissing(name) {
			l.fail(diag.Errorf(namedAt, "there is no pillar SLS %q in the environment %s", name, l.section.Saltenv))
		}
		return layered{}
	}
	var document *render.Document
	if err == nil {
		document, err = decrypt.Render(ctx, l.env, render.Source{Ref: ref, Name: topfile.FileName(ref), Text: text, SLS: name, Vars: variables})
	}
	if err != nil {
		l.fail(fmt.Errorf("pillar SLS %s: %w", name, l.withoutText(err)))
		return layered{}
	}
	values, ok := document.Value.(*data.Map)
	if !ok {
		if data.Truth(document.Value) {
			l.fail(fmt.Errorf("pillar SLS %s: %s must hold a map, not %s", name, topfile.FileName(ref), data.TypeName(document.Value)))
		}
		return layered{}
	}
	declared, hasIncludes := values.Lookup("include")
	if !hasIncludes {
		l.seen[name] = l.located(values, document.Pos)
		return l.seen[name]
	}
	pos := document.Pos(values.Line("include"))
	values = values.Copy()
	values.Delete("include")
	l.seen[name] = l.located(values, document.Pos)
	includes, err := parseIncludes(declared, variables)
	if err != nil {
		l.fail(fmt.Errorf("pillar SLS %s: %w", name, &diag.Error{Pos: pos, Err: err}))
	}
	return l.withIncludes(ctx, l.seen[name], ref, includes, pos)
}

func (l *slsLoader) mayBeMissing(name string) bool {
	return slices.ContainsFunc(l.section.Entries, func(entry *topfile.Entry) bool {
		return entry.IgnoreMissing && slices.ContainsFunc(entry.Items, func(item topfile.Item) bool { return item.Name == name })
	})
}

// parseIncludes reads an include list. An item without options keeps the defaults before it, as in Salt.
func parseIncludes(declared data.Value, defaults *data.Map) ([]include, error) {
	items, ok := data.Items(declared)
	if !ok {
		return nil, fmt.Errorf("include must be a list, not %s", data.TypeName(declared))
	}
	includes := make([]include, len(items))
	for i, item := range items {
		if name, ok := item.(string); ok {
			includes[i] = include{name: name, Defaults: defaults}
			continue
		}
		named, _ := item.(*data.Map)
		if named.Len() != 1 || named.Map(named.Keys()[0]) == nil {
			return nil, fmt.Errorf("item %d of include must be an SLS name, or one name with key and defaults indented below it", i+1)
		}
		name := named.Keys()[0]
		if _, err := arg.Bind(&includes[i], arg.List{Keywords: named.Map(name)}); err != nil {
			return nil, fmt.Errorf("include %v: %w", name, err)
		}
		includes[i].name, defaults = data.Str(name), includes[i].Defaults
	}
	return includes, nil
}

func (l *slsLoader) withIncludes(ctx context.Context, own layered, ref fileserver.Ref, includes []include, pos diag.Pos) layered {
	var parts []layered
	for _, inc := range includes {
		for _, name := range l.includedNames(ctx, ref, inc.name) {
			included, known := l.seen[name]
			if !known {
				included = l.load(ctx, name, inc.Defaults, pos)
			}
			if included.values.Len() == 0 {
				continue
			}
			if inc.Key != "" {
				included = included.under(inc.Key)
			}
			parts = append(parts, included)
		}
	}
	if l.settings.IncludesOverride {
		parts = slices.Insert(parts, 0, own)
	} else {
		parts = append(parts, own)
	}
	merged, merger := parts[0], l.newMerger()
	for _, next := range parts[1:] {
		merged = l.mergeBy(merger, merged, next)
	}
	return merged
}

// includedNames returns the files that an include names. Salt looks a name up
// both from the root and as written, and merges what each finds; existing
// trees get the same data only if that is kept.
func (l *slsLoader) includedNames(ctx context.Context, from fileserver.Ref, name string) []string {
	bare := strings.TrimLeft(name, ".")
	dots := len(name) - len(bare)
	bare = strings.ReplaceAll(bare, "/", ".")
	name = bare
	if dots > 0 {
		dirs := strings.Split(from.Path, "/")
		name = strings.Join(append(dirs[:max(0, len(dirs)-dots)], bare), ".")
	}
	names := l.expand(ctx, name)
	// From the root, ".*" would be every host's files.
	if dots == 0 || !glob.IsPattern(bare) {
		names = slices.Concat(l.expand(ctx, bare), names)
	}
	return orItself(names, name)
}
