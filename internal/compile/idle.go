package compile

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/state"
)

// dropIdleRequisites removes those that are disabled, and those on an SLS that
// was read but left no state, which the engine could not tell from a misspelt one.
func (h *High) dropIdleRequisites(chunks []state.Chunk) {
	stateful := map[string]bool{}
	for _, chunk := range chunks {
		stateful[chunk.Low.Text("__sls__")] = true
		includers, _ := data.Items(chunk.Low.Get("__sls_included_from__"))
		for _, includer := range includers {
			stateful[data.Str(includer)] = true
		}
	}
	loaded, idleSLS := glob.NewIndex(h.loaded), map[string]bool{}
	idle := func(item data.Value) bool {
		module, name := first(item)
		if module != "sls" || stateful[data.Str(name)] {
			return false
		}
		pattern := data.Str(name)
		if _, known := idleSLS[pattern]; !known {
			matches := loaded.Matching(pattern)
			idleSLS[pattern] = len(matches) > 0 && !slices.ContainsFunc(matches, func(sls string) bool { return stateful[sls] })
		}
		return idleSLS[pattern]
	}
	for _, chunk := range chunks {
		for _, key := range state.Requisites {
			if slices.Contains(h.disabled, key) {
				chunk.Low.Delete(key)
			} else if list, ok := chunk.Low.Get(key).(*data.List); ok && slices.ContainsFunc(list.Items, idle) {
				chunk.Low.Set(key, slices.DeleteFunc(slices.Clone(list.Items), idle))
			}
		}
	}
}
