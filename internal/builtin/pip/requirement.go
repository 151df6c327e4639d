package pip

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
)

// requirement is a package as pip is asked for it.
type requirement struct {
	Text string
	Name string // normalized; empty for a URL or path that does not tell

	conditions []condition
	direct     bool // a URL or path, which pip may have to build in order to learn anything
	marked     bool // applies only to some Pythons
}

// normalize returns the one spelling of a package's name.
func normalize(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-"))
}

func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")
	name, rest = normalize(text[:len(text)-len(rest)]), strings.TrimSpace(rest)
	if _, after, ok := strings.Cut(rest, "]"); ok && rest[0] == '[' {
		rest = strings.TrimSpace(after)
	}
	return name, rest
}

// parseRequirement reads a name with conditions, a URL or a path.
func parseRequirement(text string) (requirement, error) {
	r := requirement{Text: strings.TrimSpace(text)}
	if err := shell.CheckOperands("a package", r.Text); err != nil {
		return r, err
	}
	spec, _, marked := strings.Cut(r.Text, ";")
	name, rest := cutName(spec)
	archive := slices.Contains([]string{".whl", ".gz", ".zip", ".tgz", ".bz2"}, path.Ext(spec))
	r.marked, r.direct = marked, archive || strings.Contains(spec, "/") || strings.HasPrefix(spec, ".")
	_, egg, hasEgg := strings.Cut(spec, "#egg=")
	switch wheel := strings.Split(path.Base(spec), "-"); {
	case strings.HasSuffix(spec, ".whl") && len(wheel) >= 5:
		r.Name, r.conditions = normalize(wheel[0]), []condition{{"==", wheel[1]}}
	case hasEgg:
		r.Name, _ = cutName(egg)
	case strings.HasPrefix(rest, "@") && strings.Contains(rest, "://") && !strings.Contains(strings.Split(rest, "://")[0], "/"):
		r.Name = name
	case !r.direct:
		r.Name = name
		for _, part := range strings.FieldsFunc(strings.Trim(rest, "()"), func(r rune) bool { return r == ',' }) {
			part = strings.TrimSpace(part)
			operand := strings.TrimLeft(part, "<>=!~")
			r.conditions = append(r.conditions, condition{part[:len(part)-len(operand)], strings.TrimSpace(operand)})
		}
		if name == "" || slices.ContainsFunc(r.conditions, func(c condition) bool { return !c.valid() }) {
			return r, fmt.Errorf("%q is not a package such as django or django>=4.2,<5", text)
		}
	}
	return r, nil
}

// Label returns the name as Salt reports it: as it was written, but with hyphens for underscores.
func (r requirement) Label() string {
	if written := r.Text[:min(len(r.Name), len(r.Text))]; normalize(written) == r.Name {
		return strings.ReplaceAll(written, "_", "-")
	}
	return r.Name
}

// MetBy reports whether the package is installed, at a version that meets its conditions.
func (r requirement) MetBy(installed Packages) bool {
	have, ok := installed[r.Name]
	return ok && !slices.ContainsFunc(r.conditions, func(c condition) bool { return !c.holds(have.Version) })
}

// JoinConditions puts back together a package such as django>=4,<5, which splitting a list at commas has cut in two.
func JoinConditions(words []string) (packages []string) {
	for _, word := range words {
		if last := len(packages) - 1; last >= 0 && strings.IndexAny(word, "<>=!~") == 0 {
			packages[last] += "," + word
		} else {
			packages = append(packages, word)
		}
	}
	return packages
}
