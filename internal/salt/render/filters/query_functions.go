package filters

import (
	"math/big"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/jsonio"
)

// kindOf names a value's type as JMESPath does.
func kindOf(v data.Value) string {
	switch v.(type) {
	case bool:
		return "boolean"
	case int64, float64, *big.Int:
		return "number"
	case string:
		return "string"
	case *data.List, data.Tuple:
		return "array"
	case *data.Map:
		return "object"
	case query:
		return "expref"
	}
	return "null"
}

// queryParameters returns the kinds that each parameter of a function takes. With "..." the last may repeat.
func queryParameters(function string) (kinds []string, variadic bool) {
	signature, variadic := strings.CutSuffix(map[string]string{
		"abs": "number", "ceil": "number", "floor": "number", "sum": "array", "avg": "array", "max": "array", "min": "array", "sort": "array",
		"keys": "object", "values": "object", "merge": "object...", "length": "string|array|object", "reverse": "string|array",
		"contains": "string|array any", "starts_with": "string string", "ends_with": "string string", "join": "string array",
		"map": "expref array", "sort_by": "array expref", "max_by": "array expref", "min_by": "array expref",
		"not_null": "any...", "to_array": "any", "to_string": "any", "to_number": "any", "type": "any",
	}[function], "...")
	return strings.Fields(signature), variadic
}

// function parses the arguments of a call.
func (p *queryParser) function(name string) query {
	kinds, variadic := queryParameters(name)
	if len(kinds) == 0 {
		p.Failf("JMESPath has no function %q", name)
	}
	var args []query
	for more := true; more; more = p.accept(",") {
		if p.accept("&") {
			reference := p.expression(0)
			args = append(args, func(data.Value) data.Value { return reference })
		} else {
			args = append(args, p.expression(0))
		}
	}
	if p.expect(")"); len(args) != len(kinds) && !variadic {
		p.Failf("%s takes %d arguments", name, len(kinds))
	}
	return func(v data.Value) data.Value {
		values := make([]data.Value, len(args))
		for i, arg := range args {
			values[i] = arg(v)
			wanted, got := kinds[min(i, len(kinds)-1)], kindOf(values[i])
			if !strings.Contains(wanted, got) && (wanted != "any" || got == "expref") {
				p.Failf("%s takes %s, not %s", name, wanted, got)
			}
		}
		return p.apply(name, values)
	}
}

func (p *queryParser) apply(name string, args []data.Value) data.Value {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "abs", "length":
		return p.Filter(name, first)
	case "ceil", "floor":
		return p.Filter("int", p.Filter("round", first, int64(0), name))
	case "sum", "avg":
		if p.needAll(p.Items(first), "number"); name == "avg" && !data.Truth(first) {
			return nil
		}
		return p.Filter(name, p.Filter("list", first))
	case "sort", "min", "max", "sort_by", "min_by", "max_by":
		return p.ordered(name, p.Items(first), last)
	case "keys":
		return p.Filter("list", first)
	case "values":
		return valuesOf(first)
	case "merge":
		merged := new(data.Map)
		for _, m := range args {
			merged.Update(p.Map(m))
		}
		return merged
	case "reverse":
		return p.Slice(first, [3]data.Value{2: int64(-1)})
	case "contains":
		return p.Contains(first, last)
	case "starts_with":
		return strings.HasPrefix(p.Text(first), p.Text(last))
	case "ends_with":
		return strings.HasSuffix(p.Text(first), p.Text(last))
	case "join":
		p.needAll(p.Items(last), "string")
		return p.Filter("join", last, first)
	case "map":
		return listOf(p.each(p.Items(last), first.(query)))
	case "not_null":
		return args[max(0, slices.IndexFunc(args, func(v data.Value) bool { return v != nil }))]
	}
	return p.convert(name, first)
}

func (p *queryParser) convert(name string, v data.Value) data.Value {
	switch kind := kindOf(v); {
	case name == "type":
		return kind
	case name == "to_"+kind:
		return v
	case name == "to_array":
		return data.NewList(v)
	case name == "to_string":
		return p.JSON(p.Data(v), jsonio.Style{ASCII: true, ItemSeparator: ",", KeySeparator: ":"}, nil)
	case kind == "string" && !jinja.Is[string](numberIn(p.Text(v))):
		return numberIn(p.Text(v))
	}
	return nil
}

func (p *queryParser) each(items []data.Value, q query) (results []data.Value) {
	for _, item := range items {
		results = p.Append(results, q(item))
	}
	return results
}

func (p *queryParser) needAll(items []data.Value, kinds ...string) {
	for _, item := range items {
		if !slices.Contains(kinds, kindOf(item)) {
			p.Failf("the query needs an array of %s, but it holds %s", strings.Join(kinds, " or "), kindOf(item))
		}
	}
}

// ordered is the functions that sort, or pick the least or greatest.
func (p *queryParser) ordered(name string, items []data.Value, by data.Value) data.Value {
	key, ok := by.(query)
	if !ok {
		key = current
	}
	p.needAll(p.each(items, key), "number", "string")
	sorted := p.Sorted(items, key, strings.HasPrefix(name, "max"))
	switch {
	case strings.HasPrefix(name, "sort"):
		return listOf(sorted)
	case len(sorted) == 0:
		return nil
	}
	return sorted[0]
}
