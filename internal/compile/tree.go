package compile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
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
		if name, isID := excluded(item); isID {
			t.excludedIDs[name] = true
		} else {
			t.excludedSLS = append(t.excludedSLS, name)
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
