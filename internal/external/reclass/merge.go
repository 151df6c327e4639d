package reclass

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
)

// mergeLayers works out a cell from what each file says there, in order.
func (r *resolver) mergeLayers(c *cell) (shape, error) {
	if first := c.layers[0].kind; first == mapKind || first == listKind {
		special := func(layer *value) bool { return layer.kind != first || layer.overrides || layer.constant }
		if !slices.ContainsFunc(c.layers, special) {
			return shape{container: &container{kind: first, owner: c, parts: c.layers}}, nil
		}
	}
	var result shape
	var constant *value
	var forgiven error
	for i, layer := range c.layers {
		next, err := r.layerShape(c, layer)
		if isMissing(err) && r.ForgiveOverwritten && result.container == nil && i < len(c.layers)-1 {
			forgiven, err = err, nil
		}
		switch {
		case err != nil:
		case constant != nil && r.StrictConstant:
			err = diag.Errorf(layer.pos, "%s is a constant, set at %s, and cannot be changed", r.name(c), constant.pos)
		case constant != nil:
			continue
		case result.isNull() || layer.overrides:
			result = next
		default:
			result, err = r.layOver(c, result, next, i)
		}
		if err != nil {
			return shape{}, err
		}
		if layer.constant {
			constant = layer
		}
	}
	// A map or list would have kept something of what the reference stood for.
	if forgiven != nil && result.container != nil {
		return shape{}, forgiven
	}
	return result, nil
}

// layOver merges the shape of the cell's layer i over the result so far.
func (r *resolver) layOver(c *cell, lower, upper shape, i int) (shape, error) {
	layer, previous := c.layers[i], c.layers[i-1]
	var setting string
	var allowed bool
	switch below, above := lower.kind(), upper.kind(); {
	case below == above && below == scalarKind:
		return upper, nil
	case below == above:
		return joined(c, above, partsOf(c, lower, previous), partsOf(c, upper, layer)), nil
	case below == scalarKind && above == listKind && r.ListOverScalar:
		first := &value{kind: listKind, items: []*value{{plain: lower.scalar, pos: previous.pos}}}
		return joined(c, listKind, []*value{first}, partsOf(c, upper, layer)), nil
	case below == scalarKind && above == listKind:
		setting = "allow_list_over_scalar"
	case below == scalarKind:
		setting, allowed = "allow_dict_over_scalar", r.MapOverScalar
	case above == scalarKind && below == mapKind:
		setting, allowed = "allow_scalar_over_dict", r.ScalarOverMap
	case above == scalarKind:
		setting, allowed = "allow_scalar_over_list", r.ScalarOverList
	}
	if upper.isNull() {
		setting, allowed = "allow_none_override", allowed || r.NullOverAll
	}
	if allowed {
		return upper, nil
	}
	hint := "put " + r.OverridePrefix + " before the key to replace it"
	if setting != "" {
		hint += ", or set " + setting
	}
	return shape{}, diag.Errorf(layer.pos, "%s: cannot merge %s over %s from %s; %s", r.name(c), upper.describe(), lower.describe(), previous.pos, hint)
}

func joined(c *cell, k kind, lower, upper []*value) shape {
	return shape{container: &container{kind: k, owner: c, parts: slices.Concat(lower, upper)}}
}

func partsOf(c *cell, s shape, from *value) []*value {
	if s.container.owner == c {
		return s.container.parts
	}
	return []*value{s.container.asPart(from)}
}

func (r *resolver) name(c *cell) string { return strings.Join(c.path(), r.Delimiter) }
