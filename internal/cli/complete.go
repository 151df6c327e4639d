package cli

import (
	"context"
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/manual"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site"
)

//go:embed completion
var completionScripts embed.FS

// completeWord is how the shells' scripts ask for candidates: xssh __complete WORD...
const completeWord = "__complete"

func (in invocation) printCompletionScript() (int, error) {
	script, err := completionScripts.ReadFile("completion/" + in.flags.completion.Value)
	if err != nil {
		return exitUsage, fmt.Errorf("there is completion for bash, zsh and fish, not for %q", in.flags.completion.Value)
	}
	_, err = in.stdout.Write(script)
	return exitOK, err
}

// complete prints the candidates for the last word. With none, the shell offers files.
func complete(words []string, stdout io.Writer) {
	if len(words) == 0 {
		return
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	// Only the last item of a list, or a flag's value, is being typed.
	settled := typed[:strings.LastIndexAny(typed, ",=")+1]
	for _, candidate := range candidates(before, typed) {
		if strings.HasPrefix(settled+candidate, typed) {
			fmt.Fprintln(stdout, printable.Text(settled+candidate))
		}
	}
}

func candidates(before []string, typed string) (found []string) {
	if flag, _, hasValue := strings.Cut(typed, "="); hasValue && strings.HasPrefix(flag, "--") {
		o, _ := findOption(flag[2:], true)
		return o.choices()
	}
	if n := len(before); n > 0 && strings.HasPrefix(before[n-1], "-") {
		if o, err := findOption(strings.TrimLeft(before[n-1], "-"), strings.HasPrefix(before[n-1], "--")); err == nil && o.value != "" {
			return o.choices()
		}
	}
	if strings.HasPrefix(typed, "-") {
		for _, o := range allOptions() {
			if o.help != "" {
				found = append(found, "--"+o.name())
			}
		}
		return found
	}
	_ = parse(before, io.Discard, io.Discard, func(in invocation) error { // a broken line has no candidates
		found = in.positionalCandidates(typed)
		return nil
	})
	return found
}

func (in invocation) positionalCandidates(typed string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	words := in.flags.words
	switch {
	case in.flags.gave("init", "merge-reports", "encrypt", "rekey") != "":
		return nil
	case in.flags.run && len(words) == 0:
		return saltrun.Names()
	case in.flags.run:
		if function := saltrun.Lookup(words[0]); function != nil {
			return in.argumentCandidates(ctx, function.Spec().Params, words[1:], typed)
		}
		return nil
	case in.flags.local:
	case len(words) == 0:
		return in.fromSite(ctx, func(s *site.Site) []string {
			return targetNames(ctx, s, slices.Contains(in.flags.matchers, "nodegroup"))
		})
	default:
		words = words[1:]
	}
	if in.flags.opts.Has("raw_shell") {
		return nil
	}
	if len(words) == 0 {
		return module.Names()
	}
	function := module.Lookup(words[0])
	switch {
	case function == nil:
		return in.argumentCandidates(ctx, nil, nil, typed)
	case function.Is(module.NamesFunctions):
		return module.Names()
	case function.Is(module.NamesStates) && (len(words) == 1 || !function.Is(module.CompilesStates)):
		return state.Names()
	}
	params := function.Spec().Params
	if function.Is(module.NamesStates) && state.Lookup(words[1]) != nil {
		for _, param := range manual.OfState(words[1]).Spec.Params {
			param.Keyword = true
			params = append(slices.Clip(params), param)
		}
	}
	return in.argumentCandidates(ctx, params, words[1:], typed)
}

// argumentCandidates offers values for the parameter that is being typed, and the names of the others.
func (in invocation) argumentCandidates(ctx context.Context, params []arg.Param, given []string, typed string) (found []string) {
	value := typed[strings.LastIndexAny(typed, ",=")+1:]
	if strings.HasPrefix(value, saltScheme) {
		return in.fromSite(ctx, func(s *site.Site) []string { return in.saltPaths(ctx, s, value) })
	}
	if strings.HasPrefix(value, "salt:") {
		return []string{saltScheme}
	}
	position := len(slices.DeleteFunc(slices.Clone(given), func(word string) bool { return strings.Contains(word, "=") }))
	keyword, _, named := strings.Cut(typed, "=")
	for i, param := range params {
		switch {
		case named && (param.Name == keyword || slices.Contains(param.Aliases, keyword)):
			return in.valueCandidates(ctx, param, value)
		case named:
			continue
		case !param.Keyword && (i == position || param.Rest && i < position):
			if values := in.valueCandidates(ctx, param, value); values != nil {
				found = append(found, values...)
				continue
			}
		}
		if typed != "" && !strings.Contains(typed, ",") && !param.Rest && !param.Extra {
			found = append(found, param.Name+"=")
		}
	}
	return found
}

// valueCandidates goes by Salt's usual names for parameters, and else by the field's tag complete.
func (in invocation) valueCandidates(ctx context.Context, param arg.Param, typed string) []string {
	var list func(*site.Site) []string
	switch kind := param.Field.Tag.Get("complete"); {
	case param.Name == "test":
		return []string{"True", "False"}
	case param.Name == "mods":
		list = func(s *site.Site) []string { return in.slsNames(ctx, s) }
	case param.Name == "saltenv":
		list = func(s *site.Site) []string { return slices.Clone(s.Files.Envs()) }
	case param.Name == "tgt" || param.Name == "minion":
		list = func(s *site.Site) []string { return targetNames(ctx, s, false) }
	case kind == "pillar key":
		list = func(s *site.Site) []string { return in.pillarKeys(ctx, s, typed) }
	case param.Name == "id_":
		list = func(s *site.Site) []string { return in.stateIDs(ctx, s) }
	default:
		return nil
	}
	values := in.fromSite(ctx, list)
	slices.Sort(values)
	return slices.Compact(values)
}
