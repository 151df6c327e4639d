package textedit

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/format/textenc"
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
	return search(textenc.FromLatin1(pattern), flags.forBytes(), textenc.FromLatin1(text))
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
