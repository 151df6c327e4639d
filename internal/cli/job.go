package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
)

var errNoJob = errors.New("name the hosts and a function, as in: xssh '*' state.highstate (see xssh --help)")

func (in invocation) job(s settings) (job controller.Job, err error) {
	if err := in.flags.refuseClashes(s.Raw); err != nil {
		return job, err
	}
	words := in.flags.words
	if in.flags.hosts {
		words = append(words, "*")[:1]
		words = append(words, "inventory.show")
	}
	if !in.flags.local && len(words) > 0 {
		if job.Target, err = in.target(words[0]); err != nil {
			return job, err
		}
		words = words[1:]
	}
	switch {
	case in.flags.shell && len(in.flags.words) != 1:
		return job, errors.New("--ssh takes one host, as in: xssh --ssh web1; for a command, use -r")
	case in.flags.shell:
		return job, nil
	case in.flags.gave("put", "get") != "":
		job.Copy, err = in.flags.copyJob(words)
	case strings.TrimSpace(strings.Join(words, "")) == "":
		err = errNoJob
	case s.Raw:
		job.Command, err = in.rawCommand(words)
		job.Sudo, job.Stdin = in.flags.gave("sudo") != "", controller.NewInput(commandInput(os.Stdin))
	default:
		job.Function = words[0]
		job.Args, err = functionArgs(words[1:], s.NoParse)
	}
	if err != nil {
		return job, err
	}
	if in.flags.strict && !module.Lookup(job.Function).Is(module.ReportsWarnings) {
		return job, errors.New("--strict is only for state.check")
	}
	job.Offline = in.flags.offline
	job.Undo = controller.Undo{Save: in.flags.gave("undoable") != "", OnFail: in.flags.rollbackOnFail, GuardLogin: in.flags.guardLogin}
	in.addComparison(&job, words[min(1, len(words)):])
	if job.Rollout, err = in.flags.rollout(); err != nil {
		return job, err
	}
	if in.flags.shard.Set {
		job.Shard, err = parseShard(in.flags.shard.Value, os.Getenv)
	}
	return job, err
}

// rawCommand joins the words of a shell line, unless some of it may have been meant for xssh, or taken by it.
func (in invocation) rawCommand(words []string) (string, error) {
	for _, word := range words[1:] {
		if key, value, found := strings.Cut(word, "="); found && module.AsksForDryRun(key, yamlio.ParseArg(value)) {
			return "", fmt.Errorf("a raw command has no dry run; if %s is part of the command, put the whole command in quotes", word)
		}
	}
	alone := len(words) == 1
	for _, flag := range in.late {
		switch {
		case alone && strings.ContainsAny(words[0], " \t\n"): // it is in quotes, so it is whole
		case alone && len(flag.word) > 2 && strings.HasPrefix(flag.word, "--"):
		case alone && flag.makesRaw:
		default:
			return "", fmt.Errorf("xssh would take %s for itself: put the whole command in quotes, or xssh's flags before it", flag.word)
		}
	}
	return strings.Join(words, " "), nil
}

func (in invocation) target(expression string) (match.Target, error) {
	kind := "glob"
	if in.flags.matchers != nil {
		kind = string(in.flags.matchers[0])
	}
	target := saltrun.Expression{expression}.As(kind)
	if !in.flags.delimiter.Set {
		return target, nil
	}
	// Only a compound word can carry its own delimiter.
	delimiter := in.flags.delimiter.Value
	if len(delimiter) != 1 || strings.ContainsAny(delimiter+expression, " \t") {
		return target, errors.New("--delimiter must be one character, and the target may then hold no spaces")
	}
	engine := map[string]string{"grain": "G", "grain_pcre": "P"}[target.Kind]
	return match.Target{Kind: "compound", Expression: engine + delimiter + "@" + expression}, nil
}

// copyJob takes the words after the target.
func (f *flags) copyJob(words []string) (*controller.Copy, error) {
	switch name := f.gave("put", "get"); {
	case len(f.put)+len(f.get) > 2:
		return nil, errors.New("a run makes one copy: give --put or --get once")
	case len(words) > 0:
		return nil, fmt.Errorf("--%s takes two paths and has no dry run, so it cannot also take %q; to copy several files, name their folder", name, words[0])
	case f.put != nil:
		return &controller.Copy{Local: hostfs.Expand(f.put[0]), Remote: f.put[1]}, nil
	}
	return &controller.Copy{Get: true, Remote: f.get[0], Local: hostfs.Expand(f.get[1])}, nil
}
