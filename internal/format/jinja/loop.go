package jinja

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

type forStatement struct {
	line            int
	target          *target
	items, test     expr
	recursive       bool
	body, otherwise []statement
}

func (f *forStatement) execute(r *run, s *scope) flow {
	r.line = f.line
	return f.iterate(r, s, f.items.eval(r, s), 0)
}

func (f *forStatement) iterate(r *run, outer *scope, over Value, depth int) flow {
	l := &loop{statement: f, run: r, unit: r.unit, outer: outer, depth: depth, index: -1}
	// A list is read as the loop goes, since the body may change it.
	if l.source, _ = over.(*data.List); l.source == nil {
		l.source = &data.List{Items: r.items(over)}
	}
	l.ahead = l.source.Items[:0:0]
	pass := &scope{parent: outer, vars: make([]variable, 0, 4)}
	finished := false
	for l.fill(1) {
		r.line = f.line
		r.spend(stepCost)
		l.index, l.previous, l.current, l.ahead = l.index+1, l.current, l.ahead[0], l.ahead[1:]
		pass.vars = append(pass.vars[:0], variable{name: "loop", value: l})
		r.assign(f.target, l.current, pass)
		next := r.execute(f.body, pass)
		// As in Jinja, else runs unless some pass reached the end of the body.
		if finished = finished || next == flowNext; next == flowBreak {
			break
		}
	}
	if finished {
		return flowNext
	}
	return r.execute(f.otherwise, &scope{parent: outer})
}

// loop is the variable of that name.
type loop struct {
	statement *forStatement
	run       *run
	unit      *unit
	outer     *scope
	depth     int

	source            *data.List
	taken             int     // from source
	ahead             []Value // taken, passed by the loop's test, and not yet visited
	index             int
	previous, current Value
	lastChanged       data.Tuple
}

// fill reports whether there are count more items.
func (l *loop) fill(count int) bool {
	for len(l.ahead) < count && l.taken < len(l.source.Items) {
		item := l.source.Items[l.taken : l.taken+1 : l.taken+1]
		l.taken++
		switch {
		case !l.passes(item[0]):
		case count == 1:
			l.ahead = item
		default:
			l.ahead = append(l.ahead, item[0])
		}
	}
	return len(l.ahead) >= count
}

func (l *loop) passes(item Value) bool {
	if l.statement.test == nil {
		return true
	}
	s := &scope{parent: l.outer}
	l.run.spend(stepCost)
	l.run.assign(l.statement.target, item, s)
	return Truth(l.statement.test.eval(l.run, s))
}

func (l *loop) remaining() int64 {
	l.fill(maxItems + 1)
	return int64(len(l.ahead))
}

func (l *loop) length() int64 { return int64(l.index) + 1 + l.remaining() }

func (l *loop) Repr() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.length()) }

func (l *loop) Names() []string {
	return strings.Fields("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed")
}

func (l *loop) Member(name string) (Value, bool) {
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return l.remaining() + 1, true
	case "revindex0":
		return l.remaining(), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.fill(1), true
	case "length":
		return l.length(), true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "previtem":
		return l.previous, l.index > 0
	case "nextitem":
		if l.fill(1) {
			return l.ahead[0], true
		}
	case "cycle":
		return &Function{Name: "loop.cycle", Body: l.cycle}, true
	case "changed":
		return &Function{Name: "loop.changed", Body: l.changed}, true
	}
	return nil, false
}

func (l *loop) cycle(c *Call) Value {
	if len(c.Args) == 0 {
		c.Failf("needs at least one value")
	}
	return c.Args[l.index%len(c.Args)]
}

func (l *loop) changed(c *Call) Value {
	if l.lastChanged != nil && c.Equal(l.lastChanged, data.Tuple(c.Args)) {
		return false
	}
	l.lastChanged = append(data.Tuple{}, c.Args...)
	return true
}

func (l *loop) recurse(c *Call) Value {
	if c.Name = "loop"; !l.statement.recursive {
		c.Failf(`can be called only in a loop that is marked "recursive"`)
	}
	c.Bind(1, "iterable")
	r := c.run
	r.enter(l.unit, "called")
	text := r.capture(func() { l.statement.iterate(r, l.outer, c.Args[0], l.depth+1) })
	r.leave()
	return r.printed(text)
}
