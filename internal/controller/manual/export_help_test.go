package manual

import "slices"

// Documented reports whether a function of --run, and each of its arguments, has a comment.
func Documented(lookup func(string) string, body, defaults any) bool {
	t := comments(lookup).ofRunFunction(body, defaults)
	return t.Summary != "" && !slices.ContainsFunc(t.Arguments, func(a [2]string) bool { return a[1] == "" })
}
