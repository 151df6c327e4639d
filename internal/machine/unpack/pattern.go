package unpack

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
)

// matching is the options of tar that say how the patterns after them match.
type matching struct{ wildcards, anchored, crossesSlash arg.Opt[bool] }

// set reports whether the option is one of them.
func (m *matching) set(option string) bool {
	name, negated := strings.CutPrefix(option, "--no-")
	flag := map[string]*arg.Opt[bool]{"wildcards": &m.wildcards, "anchored": &m.anchored, "wildcards-match-slash": &m.crossesSlash}[strings.TrimPrefix(name, "--")]
	if flag != nil {
		*flag = arg.Some(!negated)
	}
	return flag != nil
}

// pattern picks members, with all that is below them.
type pattern struct {
	text                              string
	wildcards, anchored, crossesSlash bool
}

// pattern applies tar's defaults: a member's name is literal and starts at the top, and what is excluded is a glob that starts anywhere.
func (m matching) pattern(text string, excludes bool) pattern {
	return pattern{strings.TrimRight(text, "/"), m.wildcards.Or(excludes), m.anchored.Or(!excludes), m.crossesSlash.Or(true)}
}

func (p pattern) matches(parts []string) bool {
	for from := range parts {
		for to := from + 1; to <= len(parts); to++ {
			if p.matchesWhole(parts[from:to]) {
				return true
			}
		}
		if p.anchored {
			break
		}
	}
	return false
}

func (p pattern) matchesWhole(parts []string) bool {
	switch {
	case !p.wildcards:
		return p.text == strings.Join(parts, "/")
	case p.crossesSlash:
		return glob.Match(p.text, strings.Join(parts, "/"))
	}
	return slices.EqualFunc(strings.Split(p.text, "/"), parts, glob.Match)
}

func anyMatches(patterns []pattern, parts []string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(parts) })
}
