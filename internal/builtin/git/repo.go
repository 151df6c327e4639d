package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
)

// Runner is the arguments that say how git is run.
type Runner struct {
	User string `arg:"user,keyword"` // Run git as this user.

	_ struct{} `inert:"password,output_encoding,ignore_retcode"`
}

// Repo is a folder to run git in.
type Repo struct {
	Dir, User string

	exact  bool
	chatty bool // what git prints on stderr counts as output
}

// In returns the repository that a folder belongs to.
func (r Runner) In(dir string) Repo { return Repo{Dir: dir, User: r.User} }

// At returns the repository that is exactly at a folder: if that is damaged, git does not fall back on one above it.
func (r Runner) At(dir string) Repo { return Repo{Dir: filepath.Clean(dir), User: r.User, exact: true} }

func (r Repo) command(args []string) shell.Command {
	// Without optional locks, looking at a work tree does not rewrite its index.
	env := []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}
	if real, err := filepath.EvalSymlinks(r.Dir); r.exact && err == nil {
		env = append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(real))
	}
	return shell.Command{Argv: append([]string{"git"}, args...), Dir: r.Dir, User: r.User, Env: env, MergeStderr: r.chatty}
}

// Run runs git, and returns what it printed less the last newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	printed, err := r.command(args).Output(ctx)
	return strings.TrimSuffix(printed, "\n"), err
}

// Ask is Run for a command that exits with 1 to say no.
func (r Repo) Ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	answer, err = r.Run(ctx, args...)
	if shell.Exited(err, 1) != nil {
		return "", false, nil //nolint:nilerr // that status is git's no
	}
	return answer, err == nil, err
}

// Exists reports whether the folder is the top of a work tree, or with bare a repository without one.
func (r Repo) Exists(bare bool) bool {
	mark := ".git"
	if bare {
		mark = "HEAD"
	}
	_, err := os.Stat(filepath.Join(r.Dir, mark))
	return err == nil
}

// Commit returns the commit that a revision names, or "" if the repository has none such.
func (r Repo) Commit(ctx context.Context, rev string) (string, error) {
	commit, _, err := r.Ask(ctx, "rev-parse", "--quiet", "--verify", rev+"^{commit}")
	return commit, err
}

// Head is where a work tree stands.
type Head struct {
	Commit string // empty before the first commit
	Branch string // empty if detached
	Dirty  bool   // tracked files have changes that are not committed
}

// Head looks at the work tree.
func (r Repo) Head(ctx context.Context) (head Head, err error) {
	head, plain := r.plainHead()
	if !plain {
		if head.Commit, err = r.Commit(ctx, "HEAD"); err != nil {
			return Head{}, err
		}
		ref, _, err := r.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
		if head.Branch = strings.TrimPrefix(ref, "refs/heads/"); err != nil {
			return head, err
		}
	}
	// This fails for a repository that git does not trust, and for a commit that it cannot read.
	status, err := r.Run(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules")
	head.Dirty = status != ""
	return head, err
}

// Refs is the object of each reference. A tag that is itself an object also has its commit, under its name with ^{}.
type Refs map[string]string

func parseRefs(printed string) Refs {
	refs := Refs{}
	for line := range strings.Lines(printed) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs[fields[1]] = fields[0]
		}
	}
	return refs
}

// Refs returns the repository's own references.
func (r Repo) Refs(ctx context.Context) (Refs, error) {
	printed, _, err := r.Ask(ctx, "show-ref", "--dereference")
	return parseRefs(printed), err
}

// Under returns the sorted names below a prefix such as refs/tags/.
func (refs Refs) Under(prefix string) []string {
	names := []string{}
	for ref := range refs {
		if name, ok := strings.CutPrefix(ref, prefix); ok && !strings.HasSuffix(name, "^{}") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Tag returns the commit of a tag, or "".
func (refs Refs) Tag(name string) string {
	if commit, ok := refs["refs/tags/"+name+"^{}"]; ok {
		return commit
	}
	return refs["refs/tags/"+name]
}

// Setting returns one value of the repository's configuration, or "".
func (r Repo) Setting(ctx context.Context, key string) (string, error) {
	if value, ok := r.plainSetting(key); ok {
		return value, nil
	}
	value, _, err := r.Ask(ctx, "config", "--local", "--get", key)
	return value, err
}
