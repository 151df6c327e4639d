package textedit

import (
	"slices"
	"strings"
)

// Enable returns a list of entries with one in force: as it was, uncommented, or added at the end.
func Enable(text, entry string) string {
	lines := strings.Split(text, "\n")
	is := func(line string) bool { return slices.Equal(strings.Fields(line), strings.Fields(entry)) }
	if slices.ContainsFunc(lines, is) {
		return text
	}
	for i, line := range lines {
		if is(strings.TrimLeft(line, "# \t")) {
			lines[i] = entry
			return strings.Join(lines, "\n")
		}
	}
	return Ended(text) + entry + "\n"
}
