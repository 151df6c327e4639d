package jinja

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// Call is one call of a [Func]. Its methods end the render when they meet a
// value that will not do, so a Func needs no error handling of its own.
type Call struct {
	Name     string
	Input    Value // what is filtered or tested, or the method's owner
	Args     []Value
	Keywords []Keyword

	run     *run
	scope   *scope
	markup  bool // Input was Markup
	mayWait bool
	room    [3]Value
}

// Keyword is an argument given by name.
type Keyword struct {
	Name  string
	Value Value
}

// Function is a Go function as a template's value.
type Function struct {
	Name  string
	Body  Func
	owner Value // of a method
}

// Repr implements [data.Object].
func (f *Function) Repr() string { return "<function " + f.Name + ">" }

type absence struct{}

// absent stands for an argument that was not given.
var absent Value = absence{}

func (c *Call) apply(name string, body Func, input Value) Value {
	c.Name, c.Input = name, input
	switch t := input.(type) {
	case Markup:
		c.Input, c.markup = string(t), true
	case string:
		c.run.spend(len(t) / (bytesPerTick / 8))
	}
	result := body(c)
	if text, ok := result.(string); ok {
		c.run.makeText(len(text))
	}
	return c.observed(result)
}

func (c *Call) invoke(callee Value) Value {
	switch f := defined(callee).(type) {
	case *Function:
		return c.apply(f.Name, f.Body, f.owner)
	case *macro:
		return f.call(c)
	case *loop:
		return f.recurse(c)
	case *blockReference:
		return f.call(c)
	}
	failf("%s cannot be called", typeName(callee))
	return nil
}

// with returns a further call, made on this one's behalf.
func (c *Call) with(args []Value, keywords []Keyword) *Call {
	c.run.spend(stepCost)
	return &Call{run: c.run, scope: c.scope, Args: slices.Clone(args), Keywords: keywords}
}

// Invoke calls a function or macro.
func (c *Call) Invoke(callee Value, args []Value, keywords []Keyword) Value {
	return c.with(args, keywords).invoke(callee)
}

// Context returns the render's context.
func (c *Call) Context() context.Context { return c.run.ctx }

// Host returns [Engine.Host].
func (c *Call) Host() any { return c.run.Host }

// Variables returns every variable that the caller can see.
func (c *Call) Variables() *data.Map { return c.run.visible(c.scope) }

// Fail ends the render with err as it is.
func (c *Call) Fail(err error) { panic(fault{err: err}) }

// Failf ends the render with a message that follows the function's name.
func (c *Call) Failf(format string, args ...any) {
	c.Fail(fmt.Errorf("%s: %w", c.Name, fmt.Errorf(format, args...)))
}

// Check ends the render if err is not nil.
func (c *Call) Check(err error) {
	if err != nil {
		c.Failf("%w", err)
	}
}

// Bind names the parameters, of which the first few are required, and moves
// arguments given by name to their positions.
func (c *Call) Bind(required int, names ...string) {
	if len(c.Args) > len(names) {
		c.Failf("takes at most %d arguments, but was given %d", len(names), len(c.Args))
	}
	for _, k := range c.Keywords {
		i := slices.Index(names, k.Name)
		if i < 0 {
			c.Failf("unknown argument %q%s", k.Name, diag.Suggest(k.Name, slices.Clone(names)))
		}
		for len(c.Args) <= i {
			c.Args = append(c.Args, absent)
		}
		if c.Args[i] != absent {
			c.Failf("the argument %q is given twice", k.Name)
		}
		c.Args[i] = k.Value
	}
	c.Keywords = nil
	for i, name := range names[:required] {
		if !c.Given(i) {
			c.Failf("the argument %q is required", name)
		}
	}
}

// Keyword takes one argument given by name out of the call.
func (c *Call) Keyword(name string, fallback Value) Value {
	i := slices.IndexFunc(c.Keywords, func(k Keyword) bool { return k.Name == name })
	if i < 0 {
		return fallback
	}
	value := c.Keywords[i].Value
	c.Keywords = slices.Concat(c.Keywords[:i], c.Keywords[i+1:])
	return plain(value)
}

// Rest returns the arguments of a function that takes any number of them, but no more keywords.
func (c *Call) Rest() []Value {
	if len(c.Keywords) > 0 {
		c.Failf("unknown argument %q", c.Keywords[0].Name)
	}
	return plainItems(c.Args)
}

// Given reports whether there is an argument at a position.
func (c *Call) Given(i int) bool { return i < len(c.Args) && c.Args[i] != absent }

// Arg returns the argument at a position, or fallback.
func (c *Call) Arg(i int, fallback Value) Value {
	if c.Given(i) {
		return plain(c.Args[i])
	}
	return fallback
}

// Flag returns the truth of the argument at a position, or fallback.
func (c *Call) Flag(i int, fallback bool) bool { return Truth(c.Arg(i, fallback)) }

// Need ends the render because v is not what is wanted. It does not show v, which may be a secret.
func (c *Call) Need(wanted string, v Value) {
	c.Failf("needs %s, not %s", wanted, typeName(defined(v)))
}

// Text returns v, which must be text.
func (c *Call) Text(v Value) string {
	text, ok := plain(v).(string)
	if !ok {
		c.Need("text", v)
	}
	return text
}

// Map returns v, which must be a map.
func (c *Call) Map(v Value) *data.Map {
	m, ok := v.(*data.Map)
	if !ok {
		c.Need("a map", v)
	}
	return m
}

// Int returns v, which must be an integer. One too large to count anything is clamped.
func (c *Call) Int(v Value) int {
	n, ok := toIndex(v)
	if !ok {
		c.Need("an integer", v)
	}
	return n
}

// IntArg returns the integer at a position, or fallback.
func (c *Call) IntArg(i, fallback int) int { return c.Int(c.Arg(i, int64(fallback))) }

func toIndex(v Value) (int, bool) {
	const limit = math.MaxInt32 / 2
	switch n := unbool(v).(type) {
	case int64:
		return int(max(-limit, min(limit, n))), true
	case *big.Int:
		return n.Sign() * limit, true
	}
	return 0, false
}

// Str returns v as Python's str prints it.
func (c *Call) Str(v Value) string { return c.run.str(v) }

// Items returns what a loop over v would visit. The caller must not change the slice.
func (c *Call) Items(v Value) []Value { return c.run.items(v) }

// Equal is Python's ==.
func (c *Call) Equal(a, b Value) bool { return c.run.equal(a, b, 0) }

// Less is Python's <.
func (c *Call) Less(a, b Value) bool { return c.run.compare("<", a, b) }

// Contains is Python's in.
func (c *Call) Contains(container, item Value) bool { return c.run.contains(container, item) }

// Operate applies one of Python's arithmetic operators.
func (c *Call) Operate(op string, a, b Value) Value { return c.run.operate(op, a, b) }

// Filter applies another filter.
func (c *Call) Filter(name string, input Value, args ...Value) Value {
	return c.with(args, nil).apply(name, c.run.function(name, false), input)
}

// Grow returns the size of a text after more is added, and refuses one beyond the limit.
func (c *Call) Grow(size, more int) int {
	checkTextSize(size + more)
	c.run.spend(stepCost + more/bytesPerTick)
	return size + more
}

// Key returns v, which must be able to be the key of a map.
func (c *Call) Key(v Value) Value { return c.run.key(v) }

// Attribute returns a method or attribute of v, but never one of its items.
func (c *Call) Attribute(v Value, name string) (Value, bool) { return c.run.ownAttribute(v, name) }

// Reserve accounts for a list that is about to be made, and refuses one beyond the limit.
func (c *Call) Reserve(items int) { c.run.makeItems(items) }

// Append is Go's append, within the limits.
func (c *Call) Append(items []Value, more ...Value) []Value {
	checkItemCount(len(items) + len(more))
	c.run.makeItems(len(more))
	return append(items, more...)
}

// keepMarkup returns text that was made from the input, as Markup if the input was.
func (c *Call) keepMarkup(text string) Value {
	if c.markup {
		c.run.makeText(len(text))
		return Markup(text)
	}
	return text
}

// Slice is Python's v[start:stop:step]. A bound may be nil.
func (c *Call) Slice(v Value, bounds [3]Value) Value { return c.run.slice(v, bounds) }

// KeywordMap returns the arguments that were given by name.
func (c *Call) KeywordMap() *data.Map {
	m := new(data.Map)
	for _, k := range c.Keywords {
		m.Set(k.Name, k.Value)
	}
	return m
}
