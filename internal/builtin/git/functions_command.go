package git

import (
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/shell"
)

// options is words for git's command line: a list, or one text that is split as a shell would.
type options []string

// Decode implements [arg.Decoder].
func (o *options) Decode(v data.Value) (err error) {
	var words []string
	if text, ok := v.(string); ok {
		words, err = shlex.Split(text)
	} else {
		err = arg.Decode(&words, v)
	}
	if last := len(words) - 1; last >= 0 && words[last] == "--" {
		words = words[:last]
	}
	*o = words
	return err
}

func (o options) hasAny(words ...string) bool {
	return slices.ContainsFunc(o, func(word string) bool { return slices.Contains(words, word) })
}

// passed is the arguments that go to git as they are.
type passed struct {
	Opts    options `arg:"opts"`     // More options for the git command.
	GitOpts options `arg:"git_opts"` // Options for git itself, which stand before the command.
}

// invocation is one git command of a function.
type invocation struct {
	passed
	verb     []string // the command, and the options that the function's own arguments make
	operands []string // empty ones are dropped
	paths    []string // after --
	chatty   bool     // git reports on stderr, which is then part of the result
	remote   remote   // how to log in, if it talks to one
}

// when returns the words if a condition holds.
func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

// verb joins a command and its options.
func verb(command string, options ...[]string) []string {
	return append(strings.Fields(command), slices.Concat(options...)...)
}

// in runs the command, and returns what it printed less the space at its end.
func (i invocation) in(ctx context.Context, repo Repo) (string, error) {
	operands := given(slices.Clone(i.operands)...)
	if err := shell.CheckOperands("a name given to git "+i.verb[0], operands...); err != nil {
		return "", err
	}
	paths := given(slices.Clone(i.paths)...)
	repo.chatty = i.chatty
	printed, err := i.remote.Run(ctx, repo, slices.Concat(i.GitOpts, i.verb, i.Opts, operands, when(len(paths) > 0, "--"), paths)...)
	return trimEnd(printed), err
}

func trimEnd(printed string) string { return strings.TrimRight(printed, " \t\r\n") }

func (a repoArgs) do(ctx context.Context, i invocation) (string, error) {
	if err := a.check(); err != nil {
		return "", err
	}
	return i.in(ctx, a.In(a.Dir))
}

// done turns the outcome of a command into that of a function which returns True.
func done(_ string, err error) (bool, error) { return err == nil, err }
