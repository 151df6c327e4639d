package yamlio

import (
	"regexp"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
)

var (
	// falseLayout matches an unquoted scalar that starts with what was meant as an indent, a dash or a key.
	falseLayout = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:-|[\w./*@-]+:)?` + textenc.FalseSpace) })
	// falseLayoutInLine is looser, to explain a line that has already failed.
	falseLayoutInLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^[ -]*|[:,])` + textenc.FalseSpace) })
)

// checkSpaces refuses a document that parses, but with a setting under another key, or a whole map as one string.
// It looks only where layout could have been meant, so the value after a key may hold any space.
func checkSpaces(name string, n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode && n.Style == 0 && !textenc.IsASCII(n.Value) {
		if found := falseLayout().FindString(n.Value); found != "" {
			return &diag.Error{Pos: diag.Pos{File: name, Line: n.Line}, Err: syntaxError{"a space of the wrong kind", " (" + textenc.CheckSpaces(found).Error() + "; quote the text if that is meant)"}}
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
