package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller/manual"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// registry is one kind of function. A name such as cmd.run may be in several.
type registry struct {
	title    string
	names    func() []string
	describe func(name string) manual.Topic
	usage    func(name string, topic manual.Topic) string
}

var (
	hostFunctions = registry{"Functions", module.Names, manual.OfFunction, func(name string, topic manual.Topic) string {
		return "Usage:\n  xssh TARGET " + name + argumentsUsage(topic)
	}}
	runFunctions = registry{"Functions of --run", saltrun.Names, describeRunFunction, func(name string, topic manual.Topic) string {
		return "Usage:\n  xssh --run " + name + argumentsUsage(topic)
	}}
	stateFunctions = registry{"States", state.Names, manual.OfState, stateUsage}
)

func describeRunFunction(name string) manual.Topic {
	function := saltrun.Lookup(name)
	return manual.OfRunFunction(function.Body, function.Defaults)
}

// showHelp describes the function or the module that the command line names, or else xssh. It reads no config.
func (in invocation) showHelp() (int, error) {
	all := []registry{hostFunctions, stateFunctions, runFunctions}
	words, own := in.flags.words, all[:2]
	switch {
	case len(words) == 0 || in.flags.gave("raw", "init", "put", "get", "ssh", "merge-reports") != "":
		writeHelp(in.stdout)
		return exitOK, nil
	case in.flags.run:
		own = all[2:]
	case !in.flags.local && len(words) > 1 && module.Lookup(words[0]) == nil && state.Lookup(words[0]) == nil:
		words = words[1:]
	}
	name := words[0]
	if len(words) > 1 && module.Lookup(name).Is(module.NamesStates) && !strings.Contains(words[1], "=") {
		name, own = words[1], all[1:2]
	}
	if writeTopics(in.stdout, own, name) || writeTopics(in.stdout, all, name) {
		return exitOK, nil
	}
	if len(in.flags.words) == 1 && !in.flags.run && !in.flags.local && strings.Count(name, ".") != 1 { // it is a target
		writeHelp(in.stdout)
		return exitOK, nil
	}
	var known []string
	for _, r := range own {
		known = append(known, r.names()...)
	}
	return exitUsage, fmt.Errorf("there is no help for %q, since xssh has no built-in function of that name%s; xssh --help lists the flags", name, diag.Suggest(name, known))
}

// writeTopics reports whether any of the registries has a function or a module of that name.
func writeTopics(w io.Writer, registries []registry, name string) bool {
	var pages []string
	for _, r := range registries {
		var page strings.Builder
		if names := r.names(); slices.Contains(names, name) {
			r.writeFunction(&page, name)
		} else {
			r.writeModule(&page, slices.DeleteFunc(slices.Clone(names), func(other string) bool { return module.Family(other) != name }))
		}
		if page.Len() > 0 {
			pages = append(pages, page.String())
		}
	}
	fmt.Fprint(w, strings.Join(pages, "\n"))
	return pages != nil
}

func (r registry) writeFunction(w io.Writer, name string) {
	topic := r.describe(name)
	fmt.Fprintf(w, "%s\n\n%s\n", wrapped(name+": "+topic.Summary), r.usage(name, topic))
	if topic.Example != "" {
		fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(topic.Example), "\n", "\n  "))
	}
	if topic.Arguments != nil {
		fmt.Fprint(w, "\nArguments:\n")
		writeRows(w, topic.Arguments)
	}
	if topic.Notes != nil {
		fmt.Fprintf(w, "\n%s\n", wrapped(strings.Join(topic.Notes, " ")))
	}
}

func (r registry) writeModule(w io.Writer, names []string) {
	if len(names) == 0 {
		return
	}
	var rows [][2]string
	for _, name := range names {
		sentence, _, _ := strings.Cut(r.describe(name).Summary, ". ")
		rows = append(rows, [2]string{name, strings.TrimSuffix(sentence, ".") + "."})
	}
	fmt.Fprintf(w, "%s:\n", r.title)
	writeRows(w, rows)
}

func wrapped(text string) string { return strings.Join(output.Wrap(text, helpWidth), "\n") }

// argumentsUsage names the required arguments and the first of the others, if that can be given by position.
func argumentsUsage(topic manual.Topic) (usage string) {
	keywords := false
	for i, param := range topic.Spec.Params {
		switch placeholder := strings.ToUpper(strings.TrimSuffix(param.Name, "_")); {
		case param.Rest:
			usage += " [" + placeholder + "]..."
		case param.Required && (param.Keyword || keywords):
			usage += " " + param.Name + "=" + placeholder
		case param.Required:
			usage += " " + placeholder
		case i == 0 && !param.Keyword && !param.Extra:
			usage += " [" + placeholder + "]"
		default:
			keywords = true
		}
	}
	if keywords {
		usage += " [KEY=VALUE]..."
	}
	return usage
}

func stateUsage(name string, topic manual.Topic) string {
	declaration, command := "    - name: NAME", "xssh TARGET state.single "+name+" NAME"
	for _, param := range topic.Spec.Params {
		if placeholder := strings.ToUpper(param.Name); param.Required && param.Name != "name" {
			declaration += "\n      - " + param.Name + ": " + placeholder
			command += " " + param.Name + "=" + placeholder
		}
	}
	usage := "  ID:\n    " + name + ":\n  " + declaration
	if state.Lookup(name).Is(state.Orchestrates) {
		return "As a step, in the SLS file of xssh --run state.orchestrate:\n" + usage
	}
	return "As a state, in an SLS file:\n" + usage + "\n\nAs a state, on the command line:\n  " + command + " [KEY=VALUE]..."
}
