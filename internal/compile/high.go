// Package compile turns SLS names into ordered low chunks.
//
// It works on Salt's own shapes, since users print and compare them: high data
// is a map from id to state module to a list of arguments, and a chunk is one
// flat map. Which chunks a requisite names is left to package engine.
package compile

import (
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/state"
)

// High is rendered SLS data, with includes followed.
type High struct {
	declarations []*declaration
	extensions   [][]*declaration // one list for each SLS that extends
	excludes     []data.Value
	loaded       []string // the names of all SLS that were read, even those that declare nothing
	disabled     []string // the setting disabled_requisites
}

// FromData returns the High of state.single and state.high.
func FromData(declarations *data.Map) (*High, error) {
	p := parser{saltenv: "base", pos: func(int) diag.Pos { return diag.Pos{} }}
	file := p.file(declarations)
	if len(file.includes) > 0 {
		p.fault(0, "include works only in an SLS file")
	}
	h := new(High)
	h.add(file)
	return h, errors.Join(p.faults...)
}

func (h *High) add(file *slsFile) {
	h.declarations = append(h.declarations, file.declarations...)
	h.excludes = append(h.excludes, file.excludes...)
	if file.extensions != nil {
		h.extensions = append(h.extensions, file.extensions)
	}
}

// Chunks applies extend, exclude, names, _in requisites and order. It reports all faults at once.
// The chunks share the values of their arguments with h.
func (h *High) Chunks() ([]state.Chunk, error) {
	chunks, err := h.compile()
	h.dropIdleRequisites(chunks)
	return chunks, err
}

func (h *High) compile() ([]state.Chunk, error) {
	t := h.newTree()
	for _, group := range h.extensions {
		for _, extension := range group {
			t.extend(extension.clone())
		}
	}
	malformed := verify(t.declarations)
	t.reverseRequisites(h.disabled)
	chunks, err := lower(t.withoutExcluded())
	return chunks, errors.Join(malformed, errors.Join(t.faults...), err)
}
