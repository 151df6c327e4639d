package diag

import (
	"fmt"
	"strings"
)

// MostHints is how many faults of one run are worth a search through all its ids.
const MostHints = 50

// Suggest returns ` (did you mean "x"?)` for the known name nearest to a
// misspelt one, or "" if none is close.
func Suggest(name string, known []string) string {
	best, limit := "", min(3, max(1, len(name)/3))+1
	for _, candidate := range known {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > limit {
			continue
		}
		d := distance(strings.ToLower(name), strings.ToLower(candidate))
		if d < limit || d == limit && best != "" && candidate < best {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts the insertions, deletions, replacements and swaps that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
