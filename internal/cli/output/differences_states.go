package output

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// StateDifferences returns the states that changed something, would, or failed.
func StateDifferences(states []outcome.State) (differences []Difference) {
	verbs := map[outcome.Verdict]string{outcome.Changed: "changed", outcome.Pending: "would change", outcome.Failed: "failed"}
	for _, s := range states {
		if s.Verdict == outcome.Clean {
			continue
		}
		title := fmt.Sprintf("%s: %s (%s)%s", verbs[s.Verdict], s.ID, s.Function, outcome.At(s.Source))
		if s.Name != s.ID {
			title += ": " + s.Name
		}
		var text strings.Builder
		if s.Verdict == outcome.Failed || !data.Truth(s.Changes) {
			text.WriteString(Quoted(s.Comment))
		}
		text.WriteString(outcome.ChangesText(steady(s.Changes)))
		differences = append(differences, Difference{title, text.String()})
	}
	return differences
}

// Quoted sets text off so that none of its lines reads as added or removed.
func Quoted(text string) string {
	var quoted strings.Builder
	for _, line := range splitLines(text) {
		quoted.WriteString(" " + line + "\n")
	}
	return quoted.String()
}
