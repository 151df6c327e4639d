package textenc

import (
	"errors"
	"fmt"
	"regexp"
	"sync"
)

// FalseSpace is a regular expression for the characters that look like a space, or like nothing,
// and that parsers take for letters. Text pasted from a web page or a chat often has them.
const FalseSpace = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}]`

var falseSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(FalseSpace) })

// CheckSpaces names the first [FalseSpace] of a text. The error quotes nothing, since the text may be secret.
func CheckSpaces(text string) error {
	if IsASCII(text) {
		return nil
	}
	switch found := []rune(falseSpace().FindString(text)); {
	case len(found) == 0:
		return nil
	case found[0] == '\u00a0':
		return errNoBreakSpace
	default:
		return fmt.Errorf("the invisible character %U stands where a plain space should", found[0])
	}
}

var errNoBreakSpace = errors.New("a no-break space stands where a plain space should")
