package docker

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// pattern is a line of .dockerignore.
type pattern struct {
	steps []string
	keeps bool
}

type patterns []pattern

func parseIgnore(text string) (all patterns, err error) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "" {
			continue
		}
		line, keeps := strings.CutPrefix(strings.TrimSpace(line), "!")
		line = strings.TrimPrefix(path.Clean(strings.TrimSpace(line)), "/")
		p := pattern{keeps: keeps}
		for step := range strings.SplitSeq(line, "/") {
			if rest, ok := strings.CutPrefix(step, "**"); ok && rest != "" { // as in **.key
				p.steps, step = append(p.steps, "**"), "*"+rest
			}
			if _, err := path.Match(step, ""); err != nil || strings.Contains(strings.Trim(step, "*"), "**") {
				return nil, fmt.Errorf("cannot read the pattern %q in .dockerignore", line)
			}
			p.steps = append(p.steps, step)
		}
		all = append(all, p)
	}
	return all, nil
}

// excludes lets the last pattern decide that matches the path or a folder above it.
func (all patterns) excludes(name string) bool {
	for _, p := range slices.Backward(all) {
		if matchesStart(p.steps, strings.Split(name, "/"), false) {
			return !p.keeps
		}
	}
	return false
}

func (all patterns) mayKeepBelow(dir string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.keeps && matchesStart(p.steps, strings.Split(dir, "/"), true) })
}

// matchesStart reports whether the steps match the start of a path. With orBelow, it is enough that they could match something below it.
func matchesStart(steps, parts []string, orBelow bool) bool {
	switch {
	case len(steps) == 0:
		return true
	case len(parts) == 0:
		return orBelow
	case steps[0] == "**":
		return matchesStart(steps[1:], parts, orBelow) || matchesStart(steps, parts[1:], orBelow)
	}
	matched, _ := path.Match(steps[0], parts[0])
	return matched && matchesStart(steps[1:], parts[1:], orBelow)
}
