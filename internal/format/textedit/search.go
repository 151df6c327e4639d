package textedit

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/pyre"
)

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

// Search reports whether a pattern matches anywhere in a file's bytes. As in Salt, each
// byte is a character, so that a file in any encoding comes through an edit unharmed.
func Search(pattern string, flags Flags, text string) (bool, error) {
	return search(pyre.CompileBytes, pattern, flags, text)
}

// compiler is [pyre.Compile] or [pyre.CompileBytes].
type compiler func(pattern string, flags pyre.Flags) (*pyre.Regexp, error)

func search(compile compiler, pattern string, flags Flags, text string) (bool, error) {
	compiled, err := compile(pattern, pyre.Flags(flags))
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(text)
	return match != nil, err
}
