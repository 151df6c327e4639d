package manual

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Reference returns the pages of docs/reference by file name, and the functions and arguments that lack a comment.
func Reference(lookup func(string) string) (pages map[string]string, undocumented []string) {
	c := comments(lookup)
	page := func(title, command string, names []string, describe func(string) entry) string {
		var index []string
		var body strings.Builder
		for i, name := range names {
			e := describe(name)
			if i == 0 || module.Family(names[i-1]) != module.Family(name) {
				index = append(index, fmt.Sprintf("[%s](#%[1]s)", module.Family(name)))
				fmt.Fprintf(&body, "\n## %s\n", module.Family(name))
				if testing := c(e.home + " testing"); testing != "" {
					fmt.Fprintf(&body, "\n%s\n", testing)
				}
			}
			body.WriteString(e.markdown())
			if e.summary == "" {
				undocumented = append(undocumented, name)
			}
			for _, a := range e.arguments {
				if a.summary == "" {
					undocumented = append(undocumented, name+" "+a.name)
				}
			}
		}
		return fmt.Sprintf("# %s\n\nAll %d, as `xssh --local %s NAME` describes them. `go generate ./...` writes this page from the source.\n\n%s\n%s",
			title, len(names), command, strings.Join(index, " · "), &body)
	}
	return map[string]string{
		"states.md":    page("State functions", "sys.state_doc", state.Names(), c.ofState),
		"functions.md": page("Execution functions", "sys.doc", module.Names(), c.ofFunction),
	}, undocumented
}

var plain = strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;", "__", `\_\_`)

func (e entry) markdown() string {
	text := fmt.Sprintf("\n### %s\n\n%s\n", e.name, plain.Replace(e.summary))
	if len(e.arguments) > 0 {
		text += "\n| Argument | | |\n|---|---|---|\n"
	}
	for _, a := range e.arguments {
		text += fmt.Sprintf("| `%s` | %s | %s |\n", a.name, plain.Replace(a.note), plain.Replace(a.summary))
	}
	if notes := e.notes(); len(notes) > 0 {
		text += "\n" + plain.Replace(strings.Join(notes, " ")) + "\n"
	}
	return text
}
