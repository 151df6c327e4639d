package reclass

import (
	"slices"

	"github.com/xssh/xssh/data"
)

// cell is one path of one node: what each file says there, and what that comes to.
type cell struct {
	parent *cell
	key    data.Value
	layers []*value

	state  state
	result shape
	err    error
}

type state uint8

const (
	unresolved state = iota
	resolving
	resolved
)

func (c *cell) path() []string {
	if c.parent == nil {
		return nil
	}
	return append(c.parent.path(), data.Str(c.key))
}

// shape is a result one level deep: a scalar, or a map or list whose items are
// still unresolved. That lets an item refer to a copy of the map that it is in.
type shape struct {
	scalar    data.Value
	container *container
}

func (s shape) kind() kind {
	if s.container == nil {
		return scalarKind
	}
	return s.container.kind
}

func (s shape) isNull() bool { return s.container == nil && s.scalar == nil }

func (s shape) describe() string {
	switch s.kind() {
	case mapKind:
		return "a map"
	case listKind:
		return "a list"
	}
	return data.TypeName(s.scalar)
}

// container is a map or list merged from parts.
type container struct {
	kind  kind
	owner *cell
	parts []*value

	cells  []*cell // made from the parts when first needed
	byKey  map[string]*cell
	state  state
	result data.Value
}

// items returns a cell for each item: list parts follow each other, and map parts share a cell for each key.
func (c *container) items() []*cell {
	if c.cells != nil {
		return c.cells
	}
	most := 0
	for _, part := range c.parts {
		most += len(part.items)
	}
	storage := make([]cell, 0, most)
	c.cells = make([]*cell, 0, most)
	const searchBelow = 32
	if c.kind == mapKind && most >= searchBelow {
		c.byKey = make(map[string]*cell, most)
	}
	for _, part := range c.parts {
		for i, item := range part.items {
			key := item.key
			if c.kind == listKind {
				key = int64(len(c.cells))
			} else if known := c.find(key); known != nil {
				known.layers = append(known.layers, item)
				continue
			}
			storage = append(storage, cell{parent: c.owner, key: key, layers: part.items[i : i+1 : i+1]})
			c.cells = append(c.cells, &storage[len(storage)-1])
			if name, ok := key.(string); ok && c.byKey != nil {
				c.byKey[name] = &storage[len(storage)-1]
			}
		}
	}
	return c.cells
}

func (c *container) find(key data.Value) *cell {
	if name, ok := key.(string); ok && c.byKey != nil {
		return c.byKey[name]
	}
	if i := slices.IndexFunc(c.cells, func(item *cell) bool { return data.Equal(item.key, key) }); i >= 0 {
		return c.cells[i]
	}
	return nil
}

// asPart returns the container as a part of another. Its items count as
// finished there, so a ~ or = in them has no second effect.
func (c *container) asPart(at *value) *value {
	part := &value{kind: c.kind, dynamic: true}
	for _, item := range c.items() {
		part.items = append(part.items, &value{kind: linkKind, dynamic: true, key: item.key, pos: at.pos, link: item})
	}
	return part
}
