// Package jsonio reads and writes JSON as Python's json module does.
package jsonio

import "github.com/xssh/xssh/data"

// Load parses one document, keeping key order. An error is a *diag.Error at name and a line of text.
func Load(name, text string) (data.Value, error) { panic("unwritten") }

// Style is how to lay a document out. The zero value is one line, with ", " and ": ", in UTF-8.
type Style struct {
	Multiline bool // Python's indent is not None
	Indent    int
	SortKeys  bool
	ASCII     bool
}

// Dump writes what json.dumps writes.
func Dump(v data.Value, style Style) (string, error) { panic("unwritten") }
