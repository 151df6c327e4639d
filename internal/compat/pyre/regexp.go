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
	pattern   string
	names     []string // by group number; "" for a group without one
	pieceSize int      // 0 if a text must be searched whole

	// Each way to match is a program of its own, compiled when first used.
	anywhere, atStart, whole, advancing program
}

type program func() (*regexp2.Regexp, error)

type source struct {
	pattern string
	flags   Flags
}

var compiled sync.Map // source to *Regexp

// Compile compiles a pattern, once for each process.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := source{pattern, flags}
	if known, ok := compiled.Load(key); ok {
		return known.(*Regexp), nil
	}
	translated, names, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression '%s': %w", pattern, err)
	}
	between := func(before, after string) program {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			re, err := regexp2.Compile(before+"(?:"+translated+")"+after, regexp2.None)
			if err != nil {
				return nil, fmt.Errorf("invalid regular expression '%s': %w", pattern, err)
			}
			re.MatchTimeout = timeLimit
			return re, nil
		})
	}
	r := &Regexp{
		pattern: pattern, names: names,
		anywhere: between("", ""), atStart: between(`\A`, ""), whole: between(`\A`, `\z`), advancing: between("", `(?!\G)`),
	}
	if staysInLine(pattern, flags) {
		r.pieceSize = pieceSize
	}
	if _, err := r.anywhere(); err != nil {
		return nil, err
	}
	compiled.Store(key, r)
	return r, nil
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
func (r *Regexp) Search(text string) (*Match, error) {
	matches, err := r.findUpTo(text, 1)
	if matches == nil {
		return nil, err
	}
	return matches[0], nil
}

// Match finds a match at the start, or nil.
func (r *Regexp) Match(text string) (*Match, error) { return r.find(r.atStart, newSubject(text), 0) }

// FullMatch finds a match of the whole text, or nil.
func (r *Regexp) FullMatch(text string) (*Match, error) { return r.find(r.whole, newSubject(text), 0) }

// findUpTo finds at most count matches: all for 0, and none for less.
func (r *Regexp) findUpTo(text string, count int) ([]*Match, error) {
	var matches []*Match
	wanted := func() bool { return count == 0 || len(matches) < count }
	for offset, piece := range r.pieces(text) {
		s, next, from := newSubject(piece), r.anywhere, 0
		for wanted() {
			m, err := r.find(next, s, from)
			if err != nil {
				return nil, err
			}
			if m == nil {
				break
			}
			matches = append(matches, m.moveInto(text, offset))
			// After an empty match, the next may start at the same place but must not end there.
			next, from = r.anywhere, m.endRune
			if m.Start == m.End {
				next = r.advancing
			}
		}
		if !wanted() {
			break
		}
	}
	return matches, nil
}

func (r *Regexp) find(p program, s subject, from int) (*Match, error) {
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
	m := &Match{text: s.text, names: r.names, spans: make([][2]int, len(r.names)), endRune: found.Index + found.Length}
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
	matches, err := r.findUpTo(text, count)
	if err != nil {
		return nil, err
	}
	var pieces []any
	from := 0
	for _, m := range matches {
		pieces = append(append(pieces, text[from:m.Start]), m.Groups()...)
		from = m.End
	}
	return append(pieces, text[from:]), nil
}

// Sub is re.subn; count 0 means all.
func (r *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	t, err := parseTemplate(replacement, r.names)
	if err != nil {
		return "", 0, err
	}
	return r.SubFunc(func(m *Match) (string, error) { return t.expand(m), nil }, text, count)
}

// SubFunc is Sub with a function, whose result is used as it is.
func (r *Regexp) SubFunc(replace func(*Match) (string, error), text string, count int) (string, int, error) {
	matches, err := r.findUpTo(text, count)
	if err != nil {
		return "", 0, err
	}
	parts, from := make([]string, 0, 2*len(matches)+1), 0
	for _, m := range matches {
		replacement, err := replace(m)
		if err != nil {
			return "", 0, err
		}
		if replacement != text[m.Start:m.End] {
			parts, from = append(parts, text[from:m.Start], replacement), m.End
		}
	}
	return strings.Join(append(parts, text[from:]), ""), len(matches), nil
}
