package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Slip returns the known name that is one slip away from a name, or "". A slip is a letter
// added, dropped, changed or swapped with the next; case and - for _ come free.
// A name that is itself known is no slip.
func Slip(name string, known []string) string {
	if slices.Contains(known, name) {
		return ""
	}
	typed := strings.ReplaceAll(strings.ToLower(name), "-", "_")
	best := ""
	for _, candidate := range known {
		meant := strings.ReplaceAll(strings.ToLower(candidate), "-", "_")
		if typed == meant {
			return candidate
		}
		if isSlip(typed, meant) && (best == "" || candidate < best) {
			best = candidate
		}
	}
	return best
}

func isSlip(typed, meant string) bool {
	if max(len(typed)-len(meant), len(meant)-len(typed)) > 1 || distance(typed, meant) != 1 {
		return false
	}
	// Another letter makes another word of a very short one, as user is to use, or gid to uid.
	return len(meant) > 3 || len(typed) > 1 && strings.Trim(typed, meant) == ""
}

// Misspelt returns the error for a name that [Slip] has found. What says what it is, such as "argument".
func Misspelt(what, name, meant string) error {
	return fmt.Errorf("unknown %s %q (did you mean %q?)", what, name, meant)
}
