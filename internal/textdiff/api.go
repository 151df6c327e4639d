// Package textdiff shows how a text changes.
package textdiff

// Unified returns the diff in the form that Salt puts in "changes", or "" if the texts are equal.
func Unified(before, after string) string { panic("unwritten") }
