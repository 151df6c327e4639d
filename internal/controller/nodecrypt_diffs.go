package controller

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/secret"
)

// withholdHostText takes what the host has now out of a state's result, under --no-decrypt.
// The host has the real secrets, and a run that has read none cannot recognise them.
func (c *Controller) withholdHostText(result *data.Map) {
	if !placeholder.Wanted(c.site.Config.Opts) {
		return
	}
	for _, key := range []string{"changes", "comment"} {
		if value, ok := result.Lookup(key); ok {
			result.Set(key, nested.Rewrite(value, withoutOldValues))
		}
	}
}

func withoutOldValues(value data.Value) data.Value {
	switch value := value.(type) {
	case string:
		return onlyAddedLines(value)
	case *data.Map:
		kept := value.Copy()
		for _, key := range []string{"old", "before"} {
			if data.Truth(value.Get(key)) && placeholder.In(data.Repr(value)) {
				kept.Set(key, secret.Mask)
			}
		}
		return kept
	}
	return value
}

// onlyAddedLines masks the removed lines of a unified diff, and its context, which an edit takes from the host.
func onlyAddedLines(text string) string {
	var kept strings.Builder
	inDiff := false
	for line := range strings.Lines(text) {
		if inDiff = inDiff || strings.HasPrefix(line, "@@ -"); inDiff && (line[0] == '-' || line[0] == ' ') {
			line = line[:1] + secret.Mask + "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}
