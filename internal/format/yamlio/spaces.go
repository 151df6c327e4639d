package yamlio

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/internal/base/diag"
)

// Text that is pasted from a web page or a chat often has spaces that YAML takes for letters.
// The document may still parse, with a setting under another key, or a whole map as one string.
const falseSpace = `([\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}])`

var (
	// falseLayout matches an unquoted scalar that starts with what was meant as an indent, a dash or a key.
	falseLayout = regexp.MustCompile(`^(?:-|[\w./*@-]+:)?` + falseSpace)
	// falseLayoutInLine is looser, to explain a line that has already failed.
	falseLayoutInLine = regexp.MustCompile(`(?:^[ -]*|[:,])` + falseSpace)
)

// checkSpaces looks only where layout could have been meant, so the value after a key may hold any space.
func checkSpaces(name string, n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode && n.Style == 0 {
		if found := falseLayout.FindStringSubmatch(n.Value); found != nil {
			return diag.Errorf(diag.Pos{File: name, Line: n.Line}, "%s; replace it, or quote the text if it is meant", misplaced(found[1]))
		}
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.ScalarNode && child.Line == n.Content[i-1].Line {
			continue
		}
		if err := checkSpaces(name, child); err != nil {
			return err
		}
	}
	return nil
}

func misplaced(space string) string {
	if r, _ := utf8.DecodeRuneInString(space); r != '\u00a0' {
		return fmt.Sprintf("the invisible character %U stands where a plain space should", r)
	}
	return "a no-break space stands where a plain space should"
}
