package git

import (
	"context"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// The functions that work on branches, tags and commits.
func init() {
	module.Register("git.branch", module.ChangesHost, namedArgs{}, changeBranch)
	module.Register("git.tag", module.ChangesHost, tagArgs{}, changeTag)
	module.Register("git.symbolic_ref", module.ChangesHost, symbolicArgs{}, symbolicRef)
	module.Register("git.rev_parse", module.ReadsHost, optionalRevArgs{}, revParse)
	module.Register("git.merge", module.ChangesHost, mergeArgs{}, merge)
	module.Register("git.rebase", module.ChangesHost, rebaseArgs{Revs: options{"master"}}, rebase)
	module.Register("git.merge_base", module.ReadsHost, baseArgs{}, mergeBase)
	module.Register("git.merge_tree", module.ReadsHost, treeArgs{}, mergeTree)
}

type namedArgs struct {
	repoArgs
	Name string `arg:"name"` // The branch.
	passed
}

// changeBranch creates a branch, or does to it what the options say.
func changeBranch(ctx context.Context, _ *module.Env, a namedArgs) (bool, error) {
	return done(a.do(ctx, invocation{passed: a.passed, verb: verb("branch"), operands: []string{a.Name}}))
}

type tagArgs struct {
	repoArgs
	Name    string          `arg:"name,required"` // The tag.
	Ref     string          `arg:"ref"`           // What to tag; HEAD unless given.
	Message arg.Opt[string] `arg:"message"`       // Makes the tag an annotated one.
	passed
}

// changeTag creates a tag, or does to it what the options say, and returns what git printed.
func changeTag(ctx context.Context, _ *module.Env, a tagArgs) (string, error) {
	if a.Opts.hasAny("-d", "--delete") {
		a.Ref = "" // it would be taken for another tag
	}
	command := verb("tag", when(a.Message.Set, "--annotate", "-m", a.Message.Value))
	return a.do(ctx, invocation{passed: a.passed, verb: command, operands: []string{a.Name, a.Ref}, chatty: true})
}

type symbolicArgs struct {
	repoArgs
	Ref   string `arg:"ref,required"` // The symbolic reference, such as HEAD.
	Value string `arg:"value"`        // What it should name.
	passed
}

// symbolicRef returns what a symbolic reference names, or sets it.
func symbolicRef(ctx context.Context, _ *module.Env, a symbolicArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: verb("symbolic-ref"), operands: []string{a.Ref, a.Value}})
}

type optionalRevArgs struct {
	repoArgs
	Rev string `arg:"rev"` // The revision.
	passed
}

// revParse runs git rev-parse, and returns what it printed.
func revParse(ctx context.Context, _ *module.Env, a optionalRevArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: verb("rev-parse"), operands: []string{a.Rev}})
}

type mergeArgs struct {
	optionalRevArgs
	keys
}

// merge merges a revision, or else the upstream branch, and returns what git printed.
func merge(ctx context.Context, env *module.Env, a mergeArgs) (string, error) {
	return a.with(ctx, env, a.keys, invocation{passed: a.passed, verb: verb("merge"), operands: []string{a.Rev}})
}

type rebaseArgs struct {
	repoArgs
	Revs options `arg:"rev"` // What to rebase onto, and after it any branch to rebase; master unless given.
	passed
}

// rebase rebases the current branch, and returns what git printed.
func rebase(ctx context.Context, _ *module.Env, a rebaseArgs) (string, error) {
	if a.Opts.hasAny("-i", "--interactive") {
		return "", errors.New("xssh cannot run an interactive rebase")
	}
	return a.do(ctx, invocation{passed: a.passed, verb: verb("rebase"), operands: a.Revs})
}

type baseArgs struct {
	repoArgs
	Refs        arg.Words `arg:"refs"`        // The revisions.
	Octopus     bool      `arg:"octopus"`     // Find the base for a merge of them all at once.
	IsAncestor  bool      `arg:"is_ancestor"` // Return whether the first of two is an ancestor of the second.
	Independent bool      `arg:"independent"` // Return one that no other of them leads to.
	ForkPoint   string    `arg:"fork_point"`  // Find where the revision, or HEAD, left this branch.
	passed
	All bool `arg:"all,keyword"` // Return a list of all the bases.
}

// mergeBase returns the best common ancestor of revisions.
func mergeBase(ctx context.Context, _ *module.Env, a baseArgs) (data.Value, error) {
	command := verb("merge-base", when(a.All, "--all"), when(a.Octopus, "--octopus"), when(a.IsAncestor, "--is-ancestor"),
		when(a.Independent, "--independent"), when(a.ForkPoint != "", "--fork-point"))
	printed, err := a.do(ctx, invocation{passed: a.passed, verb: command, operands: append([]string{a.ForkPoint}, a.Refs...)})
	switch none := shell.Exited(err, 1) != nil; {
	case a.IsAncestor && none:
		return false, nil //nolint:nilerr // that status is git's no
	case a.IsAncestor:
		return err == nil, err
	case none:
		return nil, errors.New("the revisions have no common ancestor")
	case a.All:
		return data.From(strings.Fields(printed)), err
	}
	first, _, _ := strings.Cut(printed, "\n")
	return first, err
}

type treeArgs struct {
	repoArgs
	Ours   string `arg:"ref1,required"` // One revision.
	Theirs string `arg:"ref2,required"` // The other.
	Base   string `arg:"base"`          // Their common ancestor, which is found unless given.
}

// mergeTree returns what a merge would do, and changes nothing.
func mergeTree(ctx context.Context, env *module.Env, a treeArgs) (string, error) {
	if a.Base == "" {
		base, err := mergeBase(ctx, env, baseArgs{repoArgs: a.repoArgs, Refs: arg.Words{a.Ours, a.Theirs}})
		if err != nil {
			return "", err
		}
		a.Base = data.Str(base)
	}
	return a.do(ctx, invocation{verb: verb("merge-tree"), operands: []string{a.Base, a.Ours, a.Theirs}})
}
