package jinja

import "github.com/xssh/xssh/data"

// predicates returns Jinja's tests: what can follow "is".
func predicates() map[string]Func {
	table := map[string]Func{
		"defined":   Predicate(func(v Value) bool { return !IsUndefined(v) }),
		"undefined": Predicate(IsUndefined),
		"none":      Predicate(func(v Value) bool { return v == nil }),
		"true":      Predicate(func(v Value) bool { return v == true }),
		"false":     Predicate(func(v Value) bool { return v == false }),
		"boolean":   Predicate(Is[bool]),
		"string":    Predicate(Is[string]),
		"mapping":   Predicate(Is[*data.Map]),
		"float":     Predicate(isFloat),
		"integer":   Predicate(func(v Value) bool { return isInteger(v) && !Is[bool](v) }),
		"number":    Predicate(isNumber),
		"iterable":  Predicate(IsIterable),
		"sequence":  Predicate(isSequence),
		"callable": Predicate(func(v Value) bool {
			return Is[*Function](v) || Is[*macro](v) || Is[*loop](v) || Is[*blockReference](v) || IsUndefined(v)
		}),
		"lower": testText(isLower), "upper": testText(isUpper),
		"odd": hasRemainder(1), "even": hasRemainder(0),
		"escaped": func(c *Call) Value { return c.markup },
		"filter":  func(c *Call) Value { return c.run.library.Filters[c.Str(c.Input)] != nil },
		"test":    func(c *Call) Value { return c.run.library.Tests[c.Str(c.Input)] != nil },
		"divisibleby": func(c *Call) Value {
			c.Bind(1, "num")
			return c.Equal(c.run.operate("%", c.Input, c.Args[0]), int64(0))
		},
		"sameas": func(c *Call) Value {
			c.Bind(1, "other")
			if tuple, ok := c.Input.(data.Tuple); ok {
				other, ok := c.Args[0].(data.Tuple)
				return ok && len(tuple) == len(other) && (len(tuple) == 0 || &tuple[0] == &other[0])
			}
			return c.Input == c.Arg(0, nil)
		},
	}
	for op, names := range map[string][]string{
		"==": {"eq", "equalto"}, "!=": {"ne"}, "<": {"lt", "lessthan"}, "<=": {"le"}, ">": {"gt", "greaterthan"}, ">=": {"ge"}, "in": nil,
	} {
		for _, name := range append(names, op) {
			table[name] = func(c *Call) Value {
				c.Bind(1, "other")
				return c.run.compare(op, c.Input, c.Args[0])
			}
		}
	}
	return table
}

// Predicate makes a test or filter, without arguments, of a Go function.
func Predicate(test func(Value) bool) Func {
	return func(c *Call) Value {
		c.Bind(0)
		return test(c.Input)
	}
}

// Is reports whether v is a T.
func Is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func isSequence(v Value) bool {
	switch t := v.(type) {
	case *undefined:
		return t.lenient
	case *series:
		return t.kind == rangeKind
	}
	return IsIterable(v)
}

func hasRemainder(remainder int64) Func {
	return func(c *Call) Value {
		c.Bind(0)
		return c.Equal(c.run.operate("%", c.Input, int64(2)), remainder)
	}
}
