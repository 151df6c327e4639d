package compile

import (
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
)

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

func lows(chunks []state.Chunk) *data.List {
	list := new(data.List)
	for _, chunk := range chunks {
		list.Append(chunk.Low)
	}
	return list
}
