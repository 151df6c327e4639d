// Package manual describes every state and execution function, from the
// registries and the doc comments of their Go source. It is sys.doc and sys.state_doc,
// and the origin of the reference in docs/. Only the controller links it.
//
// Related functions often share one struct of arguments. The directive "//manual:idle NAME...", in the
// comment of a function or of that struct, leaves out those for which it has no use. Where one
// comment serves several functions, "//manual:idle FUNCTION...: NAME..." is for only some of them.
package manual

//go:generate go test -run TestGeneratedFilesAreCurrent -update

import (
	"cmp"
	_ "embed" // for comments.json
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

//go:embed comments.json
var commentsJSON []byte

// comments maps a Go name, such as builtin/file.Managed.Source, to its doc comment.
type comments func(name string) string

var embedded = sync.OnceValue(func() comments {
	var table map[string]string
	_ = json.Unmarshal(commentsJSON, &table) // a test keeps it well-formed
	return func(name string) string { return table[name] }
})

// entry describes one function.
type entry struct {
	name, summary string
	home          string // the Go package that implements it
	example       string
	arguments     []argument
	idle          []string // accepted for the sake of its kin, and of no use to it
	positions     []string // set if they differ from the order of the arguments
	spec          *arg.Spec
}

type argument struct{ name, note, summary string }

func (c comments) ofState(name string) entry {
	defaults := state.Lookup(name).Defaults
	e := c.describe(name, typeName(reflect.TypeOf(defaults)), defaults)
	e.example = examples()[name]
	return e
}

func (c comments) ofFunction(name string) entry {
	f := module.Lookup(name)
	if f.Body == nil {
		return c.describe(name, typeName(reflect.TypeOf(f.Defaults)), f.Defaults)
	}
	e := c.describe(name, funcName(f.Body), f.Defaults)
	e.positions = f.Positions
	return e
}

func (c comments) describe(name, goName string, defaults any) entry {
	value := reflect.ValueOf(defaults)
	e := entry{name: name, summary: withoutSubject(c(goName), goName), spec: arg.SpecOf(value.Type())}
	e.home, _, _ = strings.Cut(goName, ".")
	e.idle = idleIn(cmp.Or(c(goName+" idle"), c(typeName(value.Type())+" idle")), name)
	for _, param := range e.spec.Params {
		if slices.Contains(e.idle, param.Name) {
			continue
		}
		a := argument{name: param.Name, summary: c(typeName(param.Owner) + "." + param.Field.Name)}
		switch field := value.FieldByIndex(param.Field.Index); {
		case param.Rest:
			a.name = "*" + a.name
		case param.Extra:
			a.name = "**" + a.name
		case param.Required:
			a.note = "required"
		case !field.IsZero():
			a.note = "default " + showDefault(field)
		}
		if aliases := aliasesFor(name, param); len(aliases) > 0 {
			a.summary += " Also called " + strings.Join(aliases, " or ") + "."
		}
		e.arguments = append(e.arguments, a)
	}
	return e
}

// idleIn returns the arguments that directives, one on each line, call idle for a function.
func idleIn(directives, function string) (idle []string) {
	for line := range strings.Lines(directives) {
		functions, names, limited := strings.Cut(line, ":")
		if !limited {
			idle = append(idle, strings.Fields(line)...)
		} else if slices.Contains(strings.Fields(functions), function) {
			idle = append(idle, strings.Fields(names)...)
		}
	}
	return idle
}

// aliasesFor returns an argument's other names. Of functions that are each named after one, as shadow.set_maxdays is, each shows its own.
func aliasesFor(function string, param arg.Param) []string {
	_, verb, _ := strings.Cut(function, ".")
	if at := slices.IndexFunc(param.Aliases, func(alias string) bool { return strings.Contains(verb, alias) }); at >= 0 {
		return param.Aliases[at : at+1]
	}
	return param.Aliases
}

func showDefault(field reflect.Value) string {
	if field.Kind() == reflect.Struct && field.FieldByName("Value").IsValid() {
		field = field.FieldByName("Value")
	}
	if stringer, ok := field.Interface().(fmt.Stringer); ok {
		return stringer.String()
	}
	return data.Repr(data.From(field.Interface()))
}

const modulePrefix = "github.com/xssh/xssh/internal/"

func typeName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return strings.TrimPrefix(t.PkgPath(), modulePrefix) + "." + name
}

// funcName names a method or a closure after the declaration that holds its comment.
func funcName(body any) string {
	name := strings.TrimPrefix(runtime.FuncForPC(reflect.ValueOf(body).Pointer()).Name(), modulePrefix)
	parts := strings.Split(strings.NewReplacer("[...]", "", "-fm", "").Replace(name), ".")
	last := len(parts) - 1
	for last > 1 && strings.Trim(strings.TrimPrefix(parts[last], "func"), "0123456789") == "" {
		last--
	}
	return parts[0] + "." + parts[last]
}

// withoutSubject turns "Managed keeps a file" into "Keeps a file".
func withoutSubject(comment, goName string) string {
	rest, ok := strings.CutPrefix(comment, goName[strings.LastIndex(goName, ".")+1:]+" ")
	if !ok || rest == "" {
		return comment
	}
	return strings.ToUpper(rest[:1]) + rest[1:]
}

// notes says what the list of arguments does not.
func (e entry) notes() (notes []string) {
	if len(e.positions) > 0 {
		notes = append(notes, "By position it takes "+strings.Join(e.positions, ", ")+".")
	}
	if len(e.spec.Unsupported) > 0 {
		notes = append(notes, "Refused by name: "+strings.Join(e.spec.Unsupported, ", ")+".")
	}
	if len(e.spec.Inert) > 0 {
		notes = append(notes, "Accepted, with no bearing on the result: "+strings.Join(e.spec.Inert, ", ")+".")
	}
	if len(e.idle) > 0 {
		notes = append(notes, "Keywords that do not apply to it are not listed.")
	}
	if e.spec.WarnUnknown {
		notes = append(notes, "Any other argument is ignored with a warning.")
	}
	return notes
}

// text is what sys.doc prints.
func (e entry) text() string {
	paragraphs := []string{e.summary}
	if e.example != "" {
		paragraphs = append(paragraphs, "  "+strings.ReplaceAll(e.example, "\n", "\n  "))
	}
	var lines []string
	for _, a := range e.arguments {
		if a.note != "" {
			a.name += " (" + a.note + ")"
		}
		lines = append(lines, a.name+": "+a.summary)
	}
	for _, part := range [][]string{lines, e.notes()} {
		if len(part) > 0 {
			paragraphs = append(paragraphs, strings.Join(part, "\n"))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
