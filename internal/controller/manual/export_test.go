package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

var Examples = examples

// Reference returns the pages of docs/reference by file name, and what is wrong with the comments.
func Reference(lookup func(string) string) (pages map[string]string, faults []string) {
	c := comments(lookup)
	page := func(title, introduction string, names []string, describe func(string) entry) string {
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
				faults = append(faults, name+" has no doc comment")
			}
			for _, position := range e.positions {
				if !e.spec.Knows(position) {
					faults = append(faults, name+" has no argument "+position+" to take by position")
				}
			}
			for _, idle := range e.idle {
				if !slices.ContainsFunc(e.spec.Params, func(p arg.Param) bool { return p.Name == idle }) {
					faults = append(faults, name+" has no argument "+idle+" to call idle")
				}
			}
			for _, a := range e.arguments {
				if a.summary == "" {
					faults = append(faults, name+" "+a.name+" has no doc comment")
				}
			}
		}
		return fmt.Sprintf("# %s\n\n"+introduction+"\n\n%s\n%s", title, len(names), strings.Join(index, " · "), &body)
	}
	return map[string]string{
		"states.md":    page("State functions", aboutStates, state.Names(), c.ofState),
		"functions.md": page("Execution functions", aboutFunctions, module.Names(), c.ofFunction),
	}, faults
}

const (
	aboutStates = "These are all %d states, as `xssh --local sys.state_doc NAME` describes them. " +
		"Each also takes [requisites](state-runs.md#requisites) and [the arguments of every state](state-runs.md#arguments-of-every-state)."
	aboutFunctions = "These are all %d functions of the command line and of `salt[...]` in templates, as `xssh --local sys.doc NAME` describes them. " +
		"Those of `xssh --run` are under [orchestration](orchestration.md#functions)."
)

var plain = strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;", "__", `\_\_`)

func (e entry) markdown() string {
	text := fmt.Sprintf("\n### %s\n\n%s\n", e.name, plain.Replace(e.summary))
	if e.example != "" {
		text += "\n```yaml\n" + e.example + "\n```\n"
	}
	if len(e.arguments) > 0 {
		text += "\n| Argument | Default | Meaning |\n|---|---|---|\n"
	}
	for _, a := range e.arguments {
		text += fmt.Sprintf("| `%s` | %s | %s |\n", a.name, plain.Replace(strings.TrimPrefix(a.note, "default ")), plain.Replace(a.summary))
	}
	if notes := e.notes(); len(notes) > 0 {
		text += "\n" + plain.Replace(strings.Join(notes, " ")) + "\n"
	}
	return text
}
