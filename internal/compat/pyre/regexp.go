// Package pyre gives regular expressions the syntax and behaviour of Python's re,
// by translating them for regexp2: Go's regexp has no lookaround or backreferences.
// Text need not be UTF-8: a stray byte counts as one character and is kept as it is.
package pyre

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// Flags has the values of Python's re flags.
type Flags int

// The flags.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32
	Verbose    Flags = 64
	ASCII      Flags = 256
)

// timeLimit bounds one search, since backtracking can take exponential time.
var timeLimit = 10 * time.Second

// Regexp is a compiled pattern, safe for concurrent use. Matching fails only by running out of time.
type Regexp struct {
	source
	names      []string // by group number; "" for a group without one
	exact      *programs
	partial    func() *programs // nil if a text must be searched whole
	windowSize int
}

type source struct {
	pattern string
	flags   Flags
	bytes   bool
}

// programs has one for each way to match, compiled when first used.
type programs struct{ anywhere, atStart, advancing program }

type program func() (*regexp2.Regexp, error)

var compiled sync.Map // source to *Regexp

// Compile compiles a pattern, once for each process.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	return source{pattern, flags, false}.compile()
}

// CompileBytes is [Compile] for Python's patterns of bytes: each byte is a character, and only ASCII has letters and spaces.
func CompileBytes(pattern string, flags Flags) (*Regexp, error) {
	return source{pattern, flags&^Unicode | ASCII, true}.compile()
}

func (s source) compile() (*Regexp, error) {
	if known, ok := compiled.Load(s); ok {
		return known.(*Regexp), nil
	}
	t := newTranslator(s, false)
	translated, err := t.translate()
	if err != nil {
		return nil, s.invalid(err)
	}
	r := &Regexp{source: s, names: t.names, exact: s.programs(translated), partial: sync.OnceValue(s.partialPrograms), windowSize: windowSize}
	if _, err := r.exact.anywhere(); err != nil {
		return nil, err
	}
	compiled.Store(s, r)
	return r, nil
}

func (s source) invalid(err error) error {
	return fmt.Errorf("invalid regular expression '%s': %w", s.pattern, err)
}

func (s source) programs(translated string) *programs {
	between := func(before, after string) program {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			re, err := regexp2.Compile(before+"(?:"+translated+")"+after, regexp2.None)
			if err != nil {
				return nil, s.invalid(err)
			}
			re.MatchTimeout = timeLimit
			return re, nil
		})
	}
	return &programs{anywhere: between("", ""), atStart: between(`\A`, ""), advancing: between("", `(?!\G)`)}
}

func (s source) partialPrograms() *programs {
	t := newTranslator(s, true)
	translated, _ := t.translate() // it has been read once without a fault
	if t.needsWhole {
		return nil
	}
	return s.programs(translated)
}

// Escape is re.escape.
func Escape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// String returns the pattern.
func (r *Regexp) String() string { return r.pattern }

// Groups returns the number of groups.
func (r *Regexp) Groups() int { return len(r.names) - 1 }

// Names returns each group's name by its number, or "" for a group without one. Do not change it.
func (r *Regexp) Names() []string { return r.names }

// Search finds the first match anywhere, or nil.
func (r *Regexp) Search(text string) (first *Match, err error) {
	err = r.each(text, 1, func(m *Match) error {
		first = m
		return nil
	})
	return first, err
}

// Match finds a match at the start, or nil.
func (r *Regexp) Match(text string) (*Match, error) {
	s := borrowSubject(text, r.bytes)
	defer s.release()
	s.load(0, len(text))
	return r.find(r.exact.atStart, s, 0)
}

func (r *Regexp) find(p program, s *subject, from int) (*Match, error) {
	re, err := p()
	if err != nil {
		return nil, err
	}
	found, err := re.FindRunesMatchStartingAt(s.runes, from)
	if err != nil {
		// The library's message quotes the text, which may be secret.
		return nil, fmt.Errorf("the regular expression '%s' took more than %s to match", r.pattern, re.MatchTimeout)
	}
	if found == nil {
		return nil, nil
	}
	m := &Match{text: s.text, of: r, spans: make([][2]int, len(r.names)), endRune: found.Index + found.Length}
	for n := range m.spans {
		m.spans[n] = [2]int{-1, -1}
		if g := found.GroupByNumber(n); g != nil && len(g.Captures) > 0 {
			m.spans[n] = [2]int{s.offset(g.Index), s.offset(g.Index + g.Length)}
		}
	}
	m.Start, m.End = m.Span(0)
	return m, nil
}

// Split is re.split; count 0 means at every match. Each separator's groups
// stand between the pieces, as nil where a group took no part.
func (r *Regexp) Split(text string, count int) ([]any, error) {
	var pieces []any
	from := 0
	err := r.each(text, count, func(m *Match) error {
		pieces, from = append(append(pieces, text[from:m.Start]), m.Groups()...), m.End
		return nil
	})
	if err != nil {
		return nil, err
	}
	return append(pieces, text[from:]), nil
}

// Sub is re.subn; count 0 means all.
func (r *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	t, err := parseTemplate(replacement, r.names, r.bytes)
	if err != nil {
		return "", 0, err
	}
	return r.SubFunc(func(m *Match) (string, error) { return t.expand(m), nil }, text, count)
}

// SubFunc is Sub with a function, whose result is used as it is.
func (r *Regexp) SubFunc(replace func(*Match) (string, error), text string, count int) (string, int, error) {
	var edited strings.Builder
	from, matches := 0, 0
	err := r.each(text, count, func(m *Match) error {
		replacement, err := replace(m)
		if matches++; err != nil || replacement == text[m.Start:m.End] {
			return err
		}
		if edited.Cap() == 0 {
			edited.Grow(len(text) + len(text)/16 + len(replacement)) // one that outgrows its room holds the text twice
		}
		edited.WriteString(text[from:m.Start])
		edited.WriteString(replacement)
		from = m.End
		return nil
	})
	if err != nil {
		return "", 0, err
	}
	if edited.Cap() == 0 {
		return text, matches, nil
	}
	edited.WriteString(text[from:])
	return edited.String(), matches, nil
}
