package manual

import (
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
)

// Topic is what xssh FUNCTION --help says of one function.
type Topic struct {
	Summary   string
	Example   string // may be empty
	Spec      *arg.Spec
	Arguments [][2]string // the name, and what it means
	Notes     []string
}

// OfFunction describes a built-in execution function.
func OfFunction(name string) Topic { return embedded().ofFunction(name).topic() }

// OfState describes a built-in state.
func OfState(name string) Topic { return embedded().ofState(name).topic() }

// OfRunFunction describes a function of --run, which this package cannot look up.
func OfRunFunction(body, defaults any) Topic { return embedded().ofRunFunction(body, defaults) }

func (c comments) ofRunFunction(body, defaults any) Topic {
	return c.describe("", funcName(body), defaults).topic()
}

func (e entry) topic() Topic {
	t := Topic{Summary: e.summary, Example: e.example, Spec: e.spec, Notes: e.notes()}
	for _, a := range e.arguments {
		if a.note != "" && a.summary != "" {
			a.summary += " (" + strings.ToUpper(a.note[:1]) + a.note[1:] + ".)"
		}
		t.Arguments = append(t.Arguments, [2]string{a.name, a.summary})
	}
	return t
}
