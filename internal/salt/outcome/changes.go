package outcome

import (
	"strings"

	"github.com/xssh/xssh/data"
)

// ChangesText returns a state's changes as the lines of a unified diff: first each
// plain value as context, after the keys that lead to it, and then the files' diffs as they are.
func ChangesText(changes data.Value) string {
	var notes, diffs strings.Builder // after a diff, a note would read as a line of the file
	writeChanges(&notes, &diffs, "", changes)
	return notes.String() + diffs.String()
}

func writeChanges(w, diffs *strings.Builder, path string, changes data.Value) {
	if m, isMap := changes.(*data.Map); isMap {
		for key, value := range m.All() {
			writeChanges(w, diffs, path+data.Str(key)+": ", value)
		}
		return
	}
	if changes == nil && path == "" {
		return
	}
	context := path + data.Str(changes)
	hunks, isDiff := strings.CutPrefix(data.Str(changes), "--- \n+++ \n")
	if isDiff {
		w, context = diffs, strings.TrimSuffix(strings.TrimSuffix(path, "diff: "), " ")
	}
	for line := range strings.Lines(context) {
		w.WriteString(" " + strings.TrimRight(line, "\r\n") + "\n")
	}
	if isDiff {
		w.WriteString(strings.TrimSuffix(hunks, "\n") + "\n")
	}
}
