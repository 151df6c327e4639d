package jinja

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
)

// fault is the panic that ends a parse or a render.
type fault struct {
	line int // set by the parser; a render knows its own line
	err  error
}

func failf(format string, args ...any) {
	panic(fault{err: fmt.Errorf(format, args...)})
}

func failAt(line int, format string, args ...any) {
	panic(fault{line: line, err: fmt.Errorf(format, args...)})
}

// frame is a place that the render will return to.
type frame struct {
	unit *unit
	line int
	how  string // completes "... from file:line"
}

func (u *unit) pos(line int) diag.Pos {
	if line == 0 {
		return diag.Pos{File: u.Name}
	}
	return diag.Pos{File: u.Name, Line: line + u.SkippedLines}
}

func (r *run) enter(u *unit, how string) {
	if len(r.stack) >= maxCallDepth {
		failf("macros, includes and imports nest more than %d deep: does one use itself without end?", maxCallDepth)
	}
	r.spend(callCost)
	r.stack = append(r.stack, frame{r.unit, r.line, how})
	r.unit = u
}

func (r *run) leave() {
	last := r.stack[len(r.stack)-1]
	r.unit, r.line, r.stack = last.unit, last.line, r.stack[:len(r.stack)-1]
}

func (r *run) recoverFault(err *error) {
	var cause error
	switch p := recover().(type) {
	case nil:
		return
	case fault:
		cause = p.err
		if p.line != 0 {
			r.line = p.line
		}
	case runtime.Error:
		// One host's template must not take down the run for all the others.
		cause = fmt.Errorf("this is a bug in xssh: %w", p)
	default:
		panic(p)
	}
	*err = diag.Errorf(r.unit.pos(r.line), "%w%s", cause, r.trail())
}

// trail lists how the render got here, innermost first, with recursion shown once.
func (r *run) trail() string {
	var b strings.Builder
	seen := map[string]bool{}
	for _, f := range slices.Backward(r.stack) {
		if step := fmt.Sprintf("\n  %s from %s", f.how, f.unit.pos(f.line)); !seen[step] {
			seen[step] = true
			b.WriteString(step)
		}
	}
	return b.String()
}
