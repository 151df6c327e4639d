package cli

import (
	"context"
	"embed"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/roster"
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
	if in.flags.run {
		if len(words) == 0 {
			return saltrun.Names()
		}
		if function := saltrun.Lookup(words[0]); function != nil && !strings.Contains(typed, "=") {
			return in.argumentCandidates(ctx, function.Spec(), words[1:], typed)
		}
		return nil
	}
	if !in.flags.local {
		if len(words) == 0 {
			return in.fromSite(ctx, func(s *site.Site) []string {
				return targetNames(ctx, s, slices.Contains(in.flags.matchers, "nodegroup"))
			})
		}
		words = words[1:]
	}
	switch {
	case in.flags.opts.Has("raw_shell") || strings.Contains(typed, "="):
		return nil
	case len(words) == 0, module.Lookup(words[0]).Is(module.NamesFunctions):
		return module.Names()
	case module.Lookup(words[0]).Is(module.NamesStates) && (len(words) == 1 || !module.Lookup(words[0]).Is(module.CompilesStates)):
		return state.Names()
	case module.Lookup(words[0]) == nil:
		return nil
	}
	return in.argumentCandidates(ctx, module.Lookup(words[0]).Spec(), words[1:], typed)
}

func (in invocation) argumentCandidates(ctx context.Context, spec *arg.Spec, given []string, typed string) (names []string) {
	position := len(slices.DeleteFunc(given, func(word string) bool { return strings.Contains(word, "=") }))
	for i, param := range spec.Params {
		if param.Name == "mods" && i == position {
			names = append(names, in.fromSite(ctx, func(s *site.Site) []string {
				sls, _ := fileserver.ListSLS(ctx, s.Files, "base")
				return slices.DeleteFunc(sls, func(name string) bool { return name == "top" })
			})...)
		} else if typed != "" && !strings.Contains(typed, ",") && !param.Rest && !param.Extra {
			names = append(names, param.Name+"=")
		}
	}
	return names
}

func (in invocation) fromSite(ctx context.Context, list func(*site.Site) []string) []string {
	cfg, _, err := in.loadConfig()
	if err != nil {
		return nil
	}
	s, err := site.New(ctx, cfg, slog.New(slog.DiscardHandler), site.Options{Offline: true})
	if err != nil {
		return nil
	}
	defer s.Close()
	return list(s)
}

func targetNames(ctx context.Context, s *site.Site, groups bool) (names []string) {
	known, _, err := roster.Read(ctx, s)
	if err != nil {
		return nil
	}
	if !groups {
		for _, host := range known.Hosts {
			names = append(names, host.ID)
		}
		return names
	}
	names = slices.Collect(maps.Keys(known.Groups))
	for _, key := range append(s.Config.Opts.Map("nodegroups").Keys(), s.Config.Opts.Map("ssh_list_nodegroups").Keys()...) {
		names = append(names, data.Str(key))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
