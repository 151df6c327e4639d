package reclass

import (
	"errors"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/compat/shlex"
)

// mapping gives classes to the nodes that match a glob or a /regular expression/.
type mapping struct {
	glob    string
	regexp  *pyre.Regexp
	classes []string
}

func parseMapping(line string) (m mapping, err error) {
	if rest, ok := strings.CutPrefix(line, "/"); ok {
		var pattern strings.Builder
		for ; rest != "" && rest[0] != '/'; rest = rest[1:] {
			if strings.HasPrefix(rest, `\/`) || strings.HasPrefix(rest, `\\`) {
				rest = rest[1:]
			}
			pattern.WriteByte(rest[0])
		}
		if rest == "" {
			return m, errors.New("its regular expression lacks the closing slash")
		}
		if m.regexp, err = pyre.Compile(pattern.String(), 0); err == nil {
			m.classes, err = shlex.Split(rest[1:])
		}
		return m, err
	}
	words, err := shlex.Split(line)
	if err != nil {
		return m, err
	}
	if len(words) == 0 {
		return m, errors.New("it is empty")
	}
	return mapping{glob: words[0], classes: words[1:]}, nil
}

func (m mapping) classesFor(node string) ([]string, error) {
	if m.regexp == nil {
		if glob.Match(m.glob, node) {
			return m.classes, nil
		}
		return nil, nil
	}
	found, err := m.regexp.Search(node)
	if found == nil {
		return nil, err
	}
	classes := make([]string, len(m.classes))
	for i, template := range m.classes {
		if classes[i], err = found.Expand(template); err != nil {
			return nil, err
		}
	}
	return classes, nil
}
