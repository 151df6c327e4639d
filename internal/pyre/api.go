// Package pyre gives regular expressions the syntax and behaviour of Python's re.
package pyre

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

// Regexp is a compiled pattern, safe for concurrent use. Matching fails only by running out of time.
type Regexp struct{}

// Match is one match. Start and End are byte offsets.
type Match struct{ Start, End int }

// Group returns a group's text (0 is the whole match) and whether it took part.
func (m *Match) Group(n int) (string, bool) { panic("unwritten") }

// Compile compiles a pattern, once for each process.
func Compile(pattern string, flags Flags) (*Regexp, error) { panic("unwritten") }

// Escape is re.escape.
func Escape(text string) string { panic("unwritten") }

// Groups returns the number of groups.
func (r *Regexp) Groups() int { panic("unwritten") }

// Search finds the first match anywhere, or nil.
func (r *Regexp) Search(text string) (*Match, error) { panic("unwritten") }

// Match finds a match at the start, or nil.
func (r *Regexp) Match(text string) (*Match, error) { panic("unwritten") }

// FindAll finds all matches.
func (r *Regexp) FindAll(text string) ([]*Match, error) { panic("unwritten") }

// Sub is re.subn; count 0 means all.
func (r *Regexp) Sub(replacement, text string, count int) (string, int, error) { panic("unwritten") }
