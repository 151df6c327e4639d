package jinja

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/xssh/xssh/internal/base/diag"
)

// Result is what a template printed.
type Result struct {
	Text string

	marks      []mark
	index      sync.Once
	lineStarts []int32
}

// mark says where the text from an offset on came from.
type mark struct {
	unit         *unit
	offset, line int32
	literal      bool // its lines are the template's own lines
}

// Pos returns the place in a template that printed a line of the text.
func (r *Result) Pos(line int) diag.Pos {
	r.index.Do(func() {
		offset := 0
		for text := range strings.Lines(r.Text) {
			r.lineStarts = append(r.lineStarts, int32(offset))
			offset += len(text)
		}
	})
	if line < 1 || len(r.marks) == 0 {
		return diag.Pos{}
	}
	line = min(line, len(r.lineStarts))
	start := int32(len(r.Text) - len(strings.TrimLeft(r.Text[r.lineStarts[line-1]:], " \t")))
	m := r.marks[sort.Search(len(r.marks), func(i int) bool { return r.marks[i].offset > start })-1]
	if m.literal {
		lineOfMark := sort.Search(len(r.lineStarts), func(i int) bool { return r.lineStarts[i] > m.offset })
		return m.unit.pos(int(m.line) + line - lineOfMark)
	}
	return m.unit.pos(int(m.line))
}

type output struct {
	text   strings.Builder
	mapped bool
	marks  []mark
}

// outputSize is how much a template printed the last time. The next host's output is likely to be as large.
type outputSize struct{ bytes, marks atomic.Int32 }

// note keeps one large output from making every later render reserve as much.
func (s *outputSize) note(o *output) {
	const mostBytes, mostMarks = 1 << 20, 1 << 16
	s.bytes.Store(int32(min(o.text.Len(), mostBytes)))
	s.marks.Store(int32(min(len(o.marks), mostMarks)))
}

func (o *output) reserve(like *outputSize) {
	o.text.Grow(int(like.bytes.Load()) * 9 / 8)
	if o.mapped {
		o.marks = make([]mark, 0, like.marks.Load())
	}
}

func (r *run) write(text string, line int, literal bool) {
	if text == "" {
		return
	}
	o := r.out
	checkTextSize(o.text.Len() + len(text))
	r.allocate(len(text))
	if o.mapped && len(o.marks) < maxItems {
		if len(o.marks) == cap(o.marks) {
			o.marks = slices.Grow(o.marks, len(o.marks))
		}
		o.marks = append(o.marks, mark{r.unit, int32(o.text.Len()), int32(line), literal})
	}
	o.text.Grow(len(text)) // it doubles, where writing would add a quarter
	o.text.WriteString(text)
}

// capture returns what body prints.
func (r *run) capture(body func()) string {
	outer := r.out
	r.out = new(output)
	body()
	text := r.out.text.String()
	r.out = outer
	return text
}

// printed is the value of text that a macro or block printed.
func (r *run) printed(text string) Value {
	if r.autoescape {
		return Markup(text)
	}
	return text
}
