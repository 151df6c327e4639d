// Package glob matches text as Python's fnmatch does.
package glob

// Match reports whether the whole text matches the pattern. It is case-sensitive, and * crosses slashes.
func Match(pattern, text string) bool { panic("unwritten") }

// IsPattern reports whether text has any of * ? [.
func IsPattern(text string) bool { panic("unwritten") }
