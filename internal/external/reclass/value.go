package reclass

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

type kind uint8

const (
	scalarKind kind = iota
	mapKind
	listKind
	templateKind // text with references or a query
	linkKind     // stands for a cell, when a map that was referred to is merged
)

// value is what one file says at one path. It never changes, so all nodes share it.
type value struct {
	kind      kind
	overrides bool // its key was written with ~
	constant  bool // its key was written with =
	dynamic   bool // it or something in it has to be resolved

	key    data.Value // in its map
	pos    diag.Pos
	plain  data.Value // the result unless dynamic; for a template, its text
	items  []*value   // of a map or list
	pieces []piece
	link   *cell
}

// parseTop reads the parameters or exports of a file.
func (s *settings) parseTop(top *data.Map, path string) (*value, error) {
	if top == nil {
		top = new(data.Map)
	}
	return s.parse(top, diag.Pos{File: path}, true)
}

// parse reads a value. Where mergeable, keys become text and lose their
// prefixes; reclass leaves alone the keys of a map in a list.
func (s *settings) parse(v data.Value, pos diag.Pos, mergeable bool) (*value, error) {
	switch t := v.(type) {
	case string:
		if s.hasMarks(t) {
			return s.parseText(t, pos)
		}
	case *data.List:
		list := &value{kind: listKind, pos: pos, items: make([]*value, len(t.Items))}
		for i, item := range t.Items {
			var err error
			if list.items[i], err = s.parse(item, pos, false); err != nil {
				return nil, err
			}
		}
		return list.sealed(), nil
	case *data.Map:
		return s.parseMap(t, pos, mergeable)
	}
	return &value{pos: pos, plain: v}, nil
}

func (s *settings) parseMap(m *data.Map, pos diag.Pos, mergeable bool) (*value, error) {
	parsed := &value{kind: mapKind, pos: pos, items: make([]*value, 0, m.Len())}
	for key, inner := range m.All() {
		item, err := s.parse(inner, diag.Pos{File: pos.File, Line: m.Line(key)}, mergeable)
		if err != nil {
			return nil, err
		}
		if item.key = key; mergeable {
			name := data.Str(key)
			if name, item.overrides = strings.CutPrefix(name, s.OverridePrefix); !item.overrides {
				name, item.constant = strings.CutPrefix(name, s.ConstantPrefix)
			}
			item.key = name
		}
		parsed.items = append(parsed.items, item)
	}
	return parsed.sealed(), nil
}

// sealed works out the result of a map or list in which nothing has to be resolved.
func (v *value) sealed() *value {
	for _, item := range v.items {
		if item.dynamic {
			v.dynamic = true
			return v
		}
	}
	v.plain = v.assemble(func(item *value) data.Value { return item.plain })
	// One map may hold both a and ~a, which then have to be merged.
	if m, ok := v.plain.(*data.Map); ok && m.Len() < len(v.items) {
		v.plain, v.dynamic = nil, true
	}
	return v
}

func (v *value) assemble(convert func(*value) data.Value) data.Value {
	switch v.kind {
	case mapKind:
		m := data.MakeMap(len(v.items))
		for _, item := range v.items {
			m.SetAt(item.key, convert(item), item.pos.Line)
		}
		return m
	case listKind:
		list := &data.List{Items: make([]data.Value, len(v.items))}
		for i, item := range v.items {
			list.Items[i] = convert(item)
		}
		return list
	}
	return v.plain
}

// asWritten returns the value with its references left as text.
func (v *value) asWritten() data.Value { return v.assemble((*value).asWritten) }

// literal returns finished data as a value, in which nothing is a reference or a prefix.
func literal(v data.Value, pos diag.Pos) *value {
	made := &value{pos: pos, plain: v}
	switch t := v.(type) {
	case *data.Map:
		made.kind = mapKind
		for key, inner := range t.All() {
			item := literal(inner, pos)
			item.key = key
			made.items = append(made.items, item)
		}
	case *data.List:
		made.kind = listKind
		for _, inner := range t.Items {
			made.items = append(made.items, literal(inner, pos))
		}
	}
	return made
}
