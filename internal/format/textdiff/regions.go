package textdiff

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// margin is how many equal lines are kept at each end, far more than a diff shows.
const margin = 100

// trim drops most of the lines with which both texts start and end, as the library makes a table of all lines.
// It returns how many it has dropped at the start.
func trim(before, after string) (_, _ string, dropped int) {
	shorter := min(len(before), len(after))
	start := 0
	for start < shorter && before[start] == after[start] {
		start++
	}
	end := 0
	for end < shorter-start && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	head, tail := before[:start], before[len(before)-end:]
	for range margin {
		head = head[:strings.LastIndexByte(strings.TrimSuffix(head, "\n"), '\n')+1]
		_, tail, _ = strings.Cut(tail, "\n")
	}
	return before[len(head) : len(before)-len(tail)], after[len(head) : len(after)-len(tail)], strings.Count(head, "\n")
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^@@ -(\d+)(\S*) \+(\d+)`) })

// renumber moves the hunks of a diff down by some lines.
func renumber(diff string, lines int) string {
	if lines == 0 {
		return diff
	}
	moved := func(number string) string {
		n, _ := strconv.Atoi(number) // it is all digits
		return strconv.Itoa(n + lines)
	}
	return hunkHeader().ReplaceAllStringFunc(diff, func(header string) string {
		parts := hunkHeader().FindStringSubmatch(header)
		return "@@ -" + moved(parts[1]) + parts[2] + " +" + moved(parts[3])
	})
}
