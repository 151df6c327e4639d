package reclass

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// resolver works out the parameters and exports of one node.
type resolver struct {
	*Inventory
	parameters  *container
	environment string // for queries; empty where they cannot be answered
	open        []*cell
	// gaps are the paths that were left out for an unresolved reference, so that all are reported at once.
	gaps []gap
}

type gap struct {
	path []string
	err  error
}

// missingError is the fault of a reference to nothing, which some settings forgive.
type missingError struct{ error }

func (e missingError) Unwrap() error { return e.error }

func isMissing(err error) bool { return err != nil && errors.As(err, new(missingError)) }

func (inv *Inventory) newResolver(files []*file, environment string) *resolver {
	return &resolver{Inventory: inv, environment: environment, parameters: rootOf(files, func(f *file) *value { return f.parameters })}
}

func exportsOf(files []*file) *container {
	return rootOf(files, func(f *file) *value { return f.exports })
}

func rootOf(files []*file, section func(*file) *value) *container {
	root := &container{kind: mapKind, owner: new(cell), parts: make([]*value, 0, len(files))}
	for _, f := range files {
		if part := section(f); part != nil && len(part.items) > 0 {
			root.parts = append(root.parts, part)
		}
	}
	return root
}

func (r *resolver) whole(root *container) (*data.Map, error) {
	result, err := r.finish(shape{container: root})
	m, _ := result.(*data.Map)
	return m, err
}

// resolve returns the shape of a cell.
func (r *resolver) resolve(c *cell) (shape, error) {
	switch c.state {
	case resolving:
		return shape{}, r.loop(c)
	case unresolved:
		c.state, r.open = resolving, append(r.open, c)
		c.result, c.err = r.mergeLayers(c)
		c.state, r.open = resolved, r.open[:len(r.open)-1]
	}
	return c.result, c.err
}

func (r *resolver) loop(start *cell) error {
	const mostShown = 12
	var names []string
	for _, c := range r.open[max(0, slices.Index(r.open, start)):] {
		names = append(names, r.name(c))
	}
	names = append(slices.Compact(names), r.name(start))
	if len(names) > mostShown {
		names = append(names[:mostShown], "...")
	}
	last := r.open[len(r.open)-1]
	return diag.Errorf(last.layers[len(last.layers)-1].pos, "references form a loop: %s", strings.Join(names, " -> "))
}

// finish resolves all that is in a shape.
func (r *resolver) finish(s shape) (data.Value, error) {
	// Maps that merge copies of themselves grow without meeting any cell twice.
	const deepest = 500
	c := s.container
	switch {
	case c == nil:
		return s.scalar, nil
	case c.state == resolved:
		return c.result, nil
	case len(c.parts) == 1 && !c.parts[0].dynamic:
		return c.parts[0].plain, nil
	case c.state == resolving:
		return nil, r.loop(c.owner)
	case len(r.open) > deepest:
		return nil, r.loop(r.open[0])
	}
	c.state = resolving
	result, err := r.finishItems(c)
	if c.state = unresolved; err == nil {
		c.state, c.result = resolved, result
	}
	return result, err
}

func (r *resolver) finishItems(c *container) (data.Value, error) {
	var m *data.Map
	var list []data.Value
	switch {
	case c.kind == listKind:
		list = make([]data.Value, 0, len(c.items()))
	case len(c.parts) > 0 && len(c.parts[0].items) == len(c.items()) && !c.parts[0].dynamic:
		m = c.parts[0].plain.(*data.Map).Copy() // the same keys, already indexed
	default:
		m = data.MakeMap(len(c.items()))
	}
	for _, item := range c.items() {
		result, err := r.finishCell(item)
		switch {
		case isMissing(err):
			r.gaps = append(r.gaps, gap{item.path(), err})
			m.Delete(item.key)
		case err != nil:
			return nil, err
		case c.kind == mapKind:
			m.Set(item.key, result)
		default:
			list = append(list, result)
		}
	}
	if c.kind == mapKind {
		return m, nil
	}
	return &data.List{Items: list}, nil
}

func (r *resolver) finishCell(c *cell) (data.Value, error) {
	if len(c.layers) == 1 && !c.layers[0].dynamic {
		return c.layers[0].plain, nil
	}
	s, err := r.resolve(c)
	if err != nil {
		return nil, err
	}
	r.open = append(r.open, c)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.finish(s)
}

func (r *resolver) layerShape(c *cell, layer *value) (shape, error) {
	switch {
	case layer.kind == scalarKind:
		return shape{scalar: layer.plain}, nil
	case layer.kind == linkKind:
		return r.resolve(layer.link)
	case layer.kind != templateKind:
		return shape{container: &container{kind: layer.kind, owner: c, parts: []*value{layer}}}, nil
	case len(layer.pieces) == 1:
		return r.pieceShape(c, layer.pieces[0], layer.pos) // a whole value keeps its type
	}
	text, err := r.text(layer.pieces, layer.pos)
	return shape{scalar: text}, err
}

func (r *resolver) pieceShape(c *cell, p piece, pos diag.Pos) (shape, error) {
	switch {
	case p.query != nil:
		answer, err := r.ask(p.query, pos)
		if err != nil {
			return shape{}, err
		}
		return r.layerShape(c, answer)
	case p.steps != nil:
		return r.lookUp(p.steps, pos)
	case p.reference != nil:
		path, err := r.text(p.reference, pos)
		if err != nil {
			return shape{}, err
		}
		return r.lookUp(r.steps(path), pos)
	}
	return shape{scalar: p.text}, nil
}

func (r *resolver) text(pieces []piece, pos diag.Pos) (string, error) {
	var text strings.Builder
	text.Grow(48)
	for _, p := range pieces {
		if p.text != "" {
			text.WriteString(p.text)
			continue
		}
		s, err := r.pieceShape(r.parameters.owner, p, pos)
		if err != nil {
			return "", err
		}
		result, err := r.finish(s)
		if err != nil {
			return "", err
		}
		text.WriteString(data.Str(result))
	}
	return text.String(), nil
}

// lookUp follows a reference. As in reclass, any step but the last may index a list.
func (r *resolver) lookUp(steps []data.Value, pos diag.Pos) (shape, error) {
	current := shape{container: r.parameters}
	for i, step := range steps {
		var next *cell
		if c := current.container; c != nil {
			if items := c.items(); c.kind == mapKind {
				next = c.find(step)
			} else if index, err := strconv.Atoi(step.(string)); err == nil && i < len(steps)-1 && -len(items) <= index && index < len(items) {
				next = items[(index+len(items))%len(items)]
			}
		}
		if next == nil {
			path := make([]string, len(steps))
			for i, step := range steps {
				path[i] = step.(string)
			}
			return shape{}, missingError{diag.Errorf(pos, "%s%s%s refers to no parameter", r.ReferenceMarks[0], strings.Join(path, r.Delimiter), r.ReferenceMarks[1])}
		}
		var err error
		if current, err = r.resolve(next); err != nil {
			return shape{}, err
		}
	}
	return current, nil
}
