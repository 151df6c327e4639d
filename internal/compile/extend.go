package compile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/state"
)

// tree is a private copy of the declarations, which compiling changes.
type tree struct {
	declarations []*declaration
	byID         map[string]*declaration
	byArgument   map[reference][]*declaration // made on first use
	excludedIDs  map[string]bool
	excludedSLS  []string
	faults       []error
}

func (h *High) newTree() *tree {
	t := &tree{byID: make(map[string]*declaration, len(h.declarations)), excludedIDs: map[string]bool{}}
	for _, d := range h.declarations {
		d = d.clone()
		t.declarations, t.byID[d.id] = append(t.declarations, d), d
	}
	for _, item := range h.excludes {
		switch kind, name := first(item); kind {
		case "id":
			t.excludedIDs[data.Str(name)] = true
		case "sls":
			t.excludedSLS = append(t.excludedSLS, data.Str(name))
		default:
			t.excludedSLS = append(t.excludedSLS, data.Str(item))
		}
	}
	return t
}

func (t *tree) inExcludedSLS(d *declaration) bool {
	return d.sls != "" && slices.ContainsFunc(t.excludedSLS, func(pattern string) bool { return glob.Match(pattern, d.sls) })
}

func (t *tree) withoutExcluded() []*declaration {
	return slices.DeleteFunc(t.declarations, func(d *declaration) bool { return t.excludedIDs[d.id] || t.inExcludedSLS(d) })
}

// find returns the declaration with that id and module. Failing that it does as
// Salt does, and returns those where any argument, not only name, has that value.
func (t *tree) find(ref reference) []*declaration {
	if d := t.byID[ref.name]; d != nil && d.block(ref.module) != nil {
		return []*declaration{d}
	}
	if t.byArgument == nil {
		t.indexArguments()
	}
	return t.byArgument[ref]
}

func (t *tree) indexArguments() {
	t.byArgument = map[reference][]*declaration{}
	for _, d := range t.declarations {
		for _, b := range d.blocks {
			for _, argument := range b.args {
				_, value := first(argument)
				text, ok := value.(string)
				ref := reference{b.module, text}
				if found := t.byArgument[ref]; ok && (found == nil || found[len(found)-1] != d) {
					t.byArgument[ref] = append(found, d)
				}
			}
		}
	}
}

// findOne is find where there must be just one. Its error completes a sentence about ref.
func (t *tree) findOne(ref reference) (*declaration, error) {
	switch found := t.find(ref); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("could mean %q or %q; use the id", found[0].id, found[1].id)
	}
	if d := t.byID[ref.name]; d != nil && len(d.blocks) > 0 {
		return nil, fmt.Errorf("is not declared (did you mean %q?)", d.blocks[0].module+": "+d.id)
	}
	hint := ""
	if len(t.faults) < diag.MostHints {
		hint = diag.Suggest(ref.name, slices.Collect(maps.Keys(t.byID)))
	}
	return nil, fmt.Errorf("is not declared in this run%s", hint)
}

func (t *tree) extend(extension *declaration) {
	target := t.byID[extension.id]
	if target == nil && len(extension.blocks) > 0 {
		var err error
		if target, err = t.findOne(reference{extension.blocks[0].module, extension.id}); err != nil {
			t.faults = append(t.faults, diag.Errorf(extension.pos, "cannot extend %q, which %w", extension.id, err))
			return
		}
	}
	if t.inExcludedSLS(extension) {
		return
	}
	for _, addition := range extension.blocks {
		b := target.block(addition.module)
		if b == nil {
			target.blocks = append(target.blocks, addition)
			continue
		}
		addition.unshare() // later merges add to its requisites
		for _, argument := range addition.args {
			b.merge(argument)
		}
	}
}

// merge lays an argument over the block's own. Requisites are joined, and all else is replaced.
func (b *block) merge(argument data.Value) {
	b.unshare()
	key, value := first(argument)
	_, isFunction := argument.(string)
	merged := false
	for i, own := range b.args {
		_, ownIsFunction := own.(string)
		ownKey, ownValue := first(own)
		same := isFunction && ownIsFunction || key != "" && key == ownKey || key == "name" && ownKey == "names"
		if !same {
			continue
		}
		merged = true
		list, isList := ownValue.(*data.List)
		if items, ok := data.Items(value); isList && (ok || value == nil) && slices.Contains(state.Requisites, key) {
			list.Items = append(list.Items, items...)
		} else {
			b.args[i] = argument
		}
	}
	if !merged {
		b.args = append(b.args, argument)
	}
}
