// Package textedit holds the edits that file states and functions make to a
// text. It touches no file, and its structs are embedded as their arguments.
package textedit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/pyre"
)

// Chunks reads an argument that is one text or a list of them. Anything else counts as it prints.
func Chunks(v data.Value) []string {
	items, ok := data.Items(v)
	if !ok {
		items = []data.Value{v}
	}
	chunks := make([]string, len(items))
	for i, item := range items {
		if raw, ok := item.(data.Bytes); ok {
			item = string(raw)
		}
		chunks[i] = data.Str(item)
	}
	return chunks
}

// Terminated returns the lines of all chunks, each ending in one newline. Lines
// end where Python's splitlines says they do, and an empty chunk has none.
func Terminated(chunks ...string) string {
	var out strings.Builder
	for _, rest := range chunks {
		for rest != "" {
			end := strings.IndexAny(rest, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
			if end < 0 {
				end = len(rest)
			}
			out.WriteString(rest[:end])
			out.WriteByte('\n')
			_, width := utf8.DecodeRuneInString(rest[end:])
			if strings.HasPrefix(rest[end:], "\r\n") {
				width = 2
			}
			rest = rest[end+width:]
		}
	}
	return out.String()
}

// Ended returns a text with its last line ended, so that more can follow.
func Ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Flags is an argument of regular expression flags: a number, a name, or a list of names.
type Flags pyre.Flags

// Decode implements arg.Decoder.
func (f *Flags) Decode(v data.Value) error {
	if number, ok := v.(int64); ok {
		*f = Flags(number)
		return nil
	}
	*f = 0
	for _, name := range Chunks(v) {
		switch strings.ToUpper(name) {
		case "I", "IGNORECASE":
			*f |= Flags(pyre.IgnoreCase)
		case "M", "MULTILINE":
			*f |= Flags(pyre.Multiline)
		case "S", "DOTALL":
			*f |= Flags(pyre.DotAll)
		case "X", "VERBOSE":
			*f |= Flags(pyre.Verbose)
		case "A", "ASCII":
			*f |= Flags(pyre.ASCII)
		case "U", "UNICODE", "L", "LOCALE":
		default:
			return fmt.Errorf("has the unknown flag %q", name)
		}
	}
	return nil
}

// Multiline is the default of a Flags argument.
const Multiline = Flags(pyre.Multiline)

// Search reports whether a pattern matches anywhere in a file's bytes.
func Search(pattern string, flags Flags, text string) (bool, error) {
	return search(widen(pattern), flags.forBytes(), widen(text))
}

func (f Flags) forBytes() pyre.Flags { return pyre.Flags(f)&^pyre.Unicode | pyre.ASCII }

func search(pattern string, flags pyre.Flags, text string) (bool, error) {
	compiled, err := pyre.Compile(pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(text)
	return match != nil, err
}

// widen makes each byte a character, so that a pattern sees bytes as Salt's
// does, and a file in any encoding comes through unharmed.
func widen(bytes string) string {
	if isASCII(bytes) {
		return bytes
	}
	var out strings.Builder
	for i := range len(bytes) {
		out.WriteRune(rune(bytes[i]))
	}
	return out.String()
}

func narrow(wide string) string {
	if isASCII(wide) {
		return wide
	}
	out := make([]byte, 0, len(wide))
	for _, r := range wide {
		out = append(out, byte(r))
	}
	return string(out)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
