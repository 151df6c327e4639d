package sshconfig

import "strings"

// IsPattern reports whether a name has a wildcard or is negated.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?!") }

// MatchList reports whether text matches one of the patterns and none of those that start with "!".
func MatchList(patterns []string, text string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if Match(pattern, text) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// Match reports whether text fits one pattern. It knows only * and ?: in known_hosts, brackets stand for themselves.
func Match(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
