// Package yamlio reads and writes YAML with the types and layout that Salt gives it.
package yamlio

import "github.com/xssh/xssh/data"

// Dialect says how plain scalars and tags are read.
type Dialect int

// The dialects.
const (
	Salt   Dialect = iota // SLS files, config, rosters: maps are Ordered, repeated keys are errors
	Plain                 // PyYAML's safe_load (YAML 1.1), as reclass reads
	Yamlex                // Salt with !aggregate and !reset
)

// Load parses one document. Map keys carry their lines. An error is a *diag.Error at name and a line of text.
func Load(name, text string, dialect Dialect) (data.Value, error) { panic("unwritten") }

// Flow is PyYAML's default_flow_style.
type Flow int

// The styles.
const (
	Block     Flow = iota // False
	Inline                // True
	LeafsOnly             // None
)

// Style is how to lay a document out. The zero value is block style, indented by 2, 80 wide, in ASCII.
type Style struct {
	Flow         Flow
	Indent       int
	Width        int
	AllowUnicode bool
}

// Dump writes what Salt's safe_dump writes: Ordered maps keep their order and others are sorted.
func Dump(v data.Value, style Style) (string, error) { panic("unwritten") }

// ParseArg types one command-line word as Salt does.
func ParseArg(word string) data.Value { panic("unwritten") }
