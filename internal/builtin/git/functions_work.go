package git

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// The functions that work on the files of a repository.
func init() {
	module.Register("git.init", module.ChangesHost, initArgs{}, initialise)
	module.Register("git.add", module.ChangesHost, fileArgs{}, add)
	module.Register("git.rm", module.ChangesHost, fileArgs{}, remove)
	module.Register("git.commit", module.ChangesHost, commitArgs{}, commit)
	module.Register("git.checkout", module.ChangesHost, checkoutArgs{}, checkOut)
	module.Register("git.discard_local_changes", module.ChangesHost, discardArgs{Path: "."}, discard)
	module.Register("git.reset", module.ChangesHost, plainArgs{}, runReset)
	module.Register("git.stash", module.ChangesHost, stashArgs{Action: "save"}, stash)
	module.Register("git.diff", module.ReadsHost, diffArgs{}, diff)
	module.Register("git.archive", module.ChangesHost, archiveArgs{Rev: "HEAD"}, archive)
}

type initArgs struct {
	repoArgs
	Bare     bool   `arg:"bare"`             // Make a repository without a work tree.
	Template string `arg:"template"`         // The folder to take the first files of .git from.
	GitDir   string `arg:"separate_git_dir"` // Keep the repository there, apart from the work tree.
	Shared   string `arg:"shared"`           // Who else may write to it, as for git's --shared.
	passed
}

// initialise creates a repository, and returns what git printed.
func initialise(ctx context.Context, _ *module.Env, a initArgs) (string, error) {
	shared, err := Present{Shared: a.Shared}.sharing()
	if err = errors.Join(err, a.check()); err != nil {
		return "", err
	}
	command := verb("init", when(a.Bare, "--bare"), when(a.Template != "", "--template="+a.Template),
		when(a.GitDir != "", "--separate-git-dir="+a.GitDir), when(shared != "", "--shared="+shared))
	return invocation{passed: a.passed, verb: command, operands: []string{a.Dir}}.in(ctx, a.In("/"))
}

type fileArgs struct {
	repoArgs
	File string `arg:"filename,required"` // The file or folder.
	passed
}

// add stages a file or folder, and returns what git printed.
func add(ctx context.Context, _ *module.Env, a fileArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: verb("add --verbose"), paths: []string{a.File}})
}

// remove deletes a tracked file and stages that, and returns what git printed.
func remove(ctx context.Context, _ *module.Env, a fileArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: verb("rm"), paths: []string{a.File}})
}

type commitArgs struct {
	repoArgs
	Message string `arg:"message,required"` // The commit's message.
	passed
	File string `arg:"filename,keyword"` // Commit only this file or folder.
}

// commit commits what is staged, and returns what git printed.
func commit(ctx context.Context, _ *module.Env, a commitArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: []string{"commit", "-m", a.Message}, paths: []string{a.File}})
}

type checkoutArgs struct {
	repoArgs
	Rev   string `arg:"rev"`   // The revision.
	Force bool   `arg:"force"` // Throw away changes that are in the way.
	passed
}

// checkOut checks out a revision, and returns what git printed.
func checkOut(ctx context.Context, _ *module.Env, a checkoutArgs) (string, error) {
	if a.Rev == "" && !a.Opts.hasAny("-b", "-B") {
		return "", errors.New(`give "rev", or -b or -B in "opts"`)
	}
	if a.Rev == "-" { // the branch before, and no option
		a.Rev = "@{-1}"
	}
	return a.do(ctx, invocation{passed: a.passed, verb: verb("checkout", when(a.Force, "--force")), operands: []string{a.Rev}, chatty: true})
}

type discardArgs struct {
	repoArgs
	Path string `arg:"path"` // The file or folder; all unless given.
}

// discard throws away the changes that are not staged.
func discard(ctx context.Context, _ *module.Env, a discardArgs) (string, error) {
	return a.do(ctx, invocation{verb: verb("checkout"), paths: []string{a.Path}, chatty: true})
}

type plainArgs struct {
	repoArgs
	passed
	keys
}

// runReset runs git reset, and returns what it printed.
func runReset(ctx context.Context, env *module.Env, a plainArgs) (string, error) {
	return a.with(ctx, env, a.keys, invocation{passed: a.passed, verb: verb("reset")})
}

type stashArgs struct {
	repoArgs
	Action string `arg:"action"` // The subcommand, such as pop or list; save unless given.
	passed
}

// stash runs git stash, and returns what it printed.
func stash(ctx context.Context, _ *module.Env, a stashArgs) (string, error) {
	return a.do(ctx, invocation{passed: a.passed, verb: []string{"stash", a.Action}})
}

type diffArgs struct {
	repoArgs
	From string `arg:"item1"` // The first revision.
	To   string `arg:"item2"` // The second.
	passed
	NoIndex bool      `arg:"no_index,keyword"` // Compare two paths, which need not be in a repository.
	Cached  bool      `arg:"cached,keyword"`   // Compare what is staged.
	Paths   arg.Words `arg:"paths,keyword"`    // Compare only these.
}

// diff returns the differences between revisions, the work tree and what is staged.
func diff(ctx context.Context, _ *module.Env, a diffArgs) (string, error) {
	switch {
	case a.NoIndex && (a.Cached || a.From != "" || a.To != ""):
		return "", errors.New(`"no_index" compares "paths", and takes neither a revision nor "cached"`)
	case a.Cached && a.To != "":
		return "", errors.New(`"cached" takes one revision at most`)
	}
	command := verb("diff", when(a.NoIndex, "--no-index"), when(a.Cached, "--cached"))
	printed, err := a.do(ctx, invocation{passed: a.passed, verb: command, operands: []string{a.From, a.To}, paths: a.Paths})
	if exit := shell.Exited(err, 1); a.NoIndex && exit != nil && exit.Stdout != "" {
		return trimEnd(exit.Stdout), nil // they differ
	}
	return printed, err
}

type archiveArgs struct {
	repoArgs
	Output  string          `arg:"output,required"` // The absolute path of the archive.
	Rev     string          `arg:"rev"`             // The revision; HEAD unless given.
	Prefix  arg.Opt[string] `arg:"prefix"`          // What stands before each name; the folder's own name and a slash unless given.
	GitOpts options         `arg:"git_opts"`        // Options for git itself.
	Format  string          `arg:"format,keyword"`  // Such as tar or zip; told from the output's name unless given.
}

// archive writes the files of a revision to an archive.
func archive(ctx context.Context, _ *module.Env, a archiveArgs) (bool, error) {
	if !filepath.IsAbs(a.Output) {
		return false, errors.New(`"output" must be an absolute path`)
	}
	command := []string{"archive", "--prefix=" + a.Prefix.Or(filepath.Base(a.Dir)+"/"), "--output=" + a.Output}
	command = append(command, when(a.Format != "", "--format="+a.Format)...)
	return done(a.do(ctx, invocation{passed: passed{GitOpts: a.GitOpts}, verb: command, operands: []string{a.Rev}}))
}
