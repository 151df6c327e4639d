package jinja

import (
	"slices"
	"strings"
)

// Later is the result of a call whose work is put off. A [Func] may return one if [Call.MayWait] says so.
// Each is called once, in the order of the calls: by [Call.Settle], before an import, or when the render ends or fails.
type Later func() (Value, error)

// hole is a place in the output that waits for a Later.
type hole struct {
	result  Later
	printed bool
	offset  int // in the output
	mark    int // how many marks come before it
	text    string

	unit  *unit
	line  int
	stack []frame
}

// MayWait reports whether the template only prints or drops the result, so that what it does next cannot depend on it.
func (c *Call) MayWait() bool { return c.mayWait }

// Settle gets the results that were put off. The first error ends the render, at the line of its own call.
func (c *Call) Settle() { c.run.settle() }

// evalOrPutOff evaluates what a statement prints or drops. It returns false if the result is put off.
func (r *run) evalOrPutOff(e expr, s *scope, printed bool) (Value, bool) {
	call, ok := e.(*callExpr)
	// Captured text is a value, which the template may look at.
	if !ok || printed && (r.out != r.final || r.autoescape) {
		return e.eval(r, s), true
	}
	value := call.call(r, s, true)
	later, putOff := value.(Later)
	if !putOff {
		return value, true
	}
	r.holes = append(r.holes, hole{
		result: later, printed: printed, offset: r.final.text.Len(), mark: len(r.final.marks),
		unit: r.unit, line: r.line, stack: slices.Clone(r.stack),
	})
	return nil, false
}

func (r *run) settle() {
	unit, line, stack := r.unit, r.line, r.stack
	for r.settled < len(r.holes) {
		h := &r.holes[r.settled]
		next := r.settled + 1
		r.unit, r.line, r.stack, r.settled = h.unit, h.line, h.stack, len(r.holes) // after a fault, the rest is not reached
		value, err := h.result()
		if err != nil {
			panic(fault{err: err})
		}
		if r.observed(nil, value); h.printed {
			h.text = r.display(value)
			r.makeText(len(h.text))
		}
		r.settled = next
	}
	r.unit, r.line, r.stack = unit, line, stack
}

// result returns the output with its holes filled.
func (r *run) result() *Result {
	r.settle()
	whole := r.final.text.String()
	if len(r.holes) == 0 {
		return &Result{Text: whole, marks: r.final.marks}
	}
	var text strings.Builder
	var marks []mark
	offset, nextMark := 0, 0
	for _, h := range append(r.holes, hole{offset: len(whole), mark: len(r.final.marks)}) {
		for _, m := range r.final.marks[nextMark:h.mark] {
			m.offset += int32(text.Len() - offset)
			marks = append(marks, m)
		}
		text.WriteString(whole[offset:h.offset])
		if h.text != "" && r.final.mapped {
			marks = append(marks, mark{unit: h.unit, offset: int32(text.Len()), line: int32(h.line)})
		}
		checkTextSize(text.Len() + len(h.text))
		text.WriteString(h.text)
		offset, nextMark = h.offset, h.mark
	}
	return &Result{Text: text.String(), marks: marks}
}
