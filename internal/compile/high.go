// Package compile turns SLS names into ordered low chunks.
//
// It works on Salt's own shapes, since users print and compare them: high data
// is a map from id to state module to a list of arguments, and a chunk is one
// flat map. Which chunks a requisite names is left to package engine.
package compile

import (
	"errors"
	"slices"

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

// declaration is what an SLS says under one id.
type declaration struct {
	id           string
	sls, saltenv string
	includedFrom []string // the nearest first
	blocks       []*block
	pos          diag.Pos
}

// block is one state module's part of a declaration. Its arguments are maps,
// and a string that names the function.
type block struct {
	module string
	args   []data.Value
	pos    diag.Pos
	shared bool // its args are still another block's
}

func (d *declaration) block(module string) *block {
	for _, b := range d.blocks {
		if b.module == module {
			return b
		}
	}
	return nil
}

// clone returns a copy whose blocks share their arguments until [block.unshare].
func (d *declaration) clone() *declaration {
	copied := *d
	copied.blocks = make([]*block, len(d.blocks))
	for i, b := range d.blocks {
		copied.blocks[i] = &block{module: b.module, args: b.args, pos: b.pos, shared: true}
	}
	return &copied
}

// unshare copies what compiling changes: the list of arguments, and the requisites in it.
func (b *block) unshare() {
	if !b.shared {
		return
	}
	b.args, b.shared = slices.Clone(b.args), false
	for at, argument := range b.args {
		if hasRequisite(argument) {
			b.args[at] = data.Clone(argument)
		}
	}
}

func hasRequisite(argument data.Value) bool {
	pairs, _ := argument.(*data.Map)
	for key := range pairs.All() {
		if slices.Contains(state.Requisites, data.Str(key)) {
			return true
		}
	}
	return false
}

// first returns the first key of an argument and its value. The key is "" if the argument is no map.
func first(argument data.Value) (string, data.Value) {
	pairs, _ := argument.(*data.Map)
	for key, value := range pairs.All() {
		return data.Str(key), value
	}
	return "", nil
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

// Show returns what state.show_sls and state.show_highstate print.
func (h *High) Show() (*data.Map, error) {
	shown := new(data.Map)
	for _, d := range h.declarations {
		shown.Set(d.id, d.show())
	}
	extensions, seen := new(data.List), map[string]bool{}
	for _, group := range h.extensions {
		for _, d := range group {
			if entry := data.NewMap(d.id, d.show()); !seen[entry.String()] {
				seen[entry.String()] = true
				extensions.Append(entry)
			}
		}
	}
	if h.extensions != nil {
		shown.Set("__extend__", extensions)
	}
	if h.excludes != nil {
		shown.Set("__exclude__", h.excludes)
	}
	return shown, verify(h.declarations)
}

func (d *declaration) show() *data.Map {
	body := new(data.Map)
	for _, b := range d.blocks {
		body.Set(b.module, b.args)
	}
	d.setOrigin(body)
	return body
}

func (d *declaration) setOrigin(m *data.Map) {
	if d.sls != "" {
		m.Set("__sls__", d.sls)
	}
	m.Set("__env__", d.saltenv)
	if len(d.includedFrom) > 0 {
		m.Set("__sls_included_from__", d.includedFrom)
	}
}

// ShowLowSLS returns what state.show_low_sls prints: the chunks as they are
// declared, before extend, exclude and the _in requisites take effect.
func (h *High) ShowLowSLS() (*data.List, error) {
	chunks, err := lower(h.newTree().declarations)
	return lows(chunks), errors.Join(verify(h.declarations), err)
}

// ShowLowstate returns what state.show_lowstate prints.
func (h *High) ShowLowstate() (*data.List, error) {
	chunks, err := h.compile()
	return lows(chunks), err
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

func lows(chunks []state.Chunk) *data.List {
	list := new(data.List)
	for _, chunk := range chunks {
		list.Append(chunk.Low)
	}
	return list
}
