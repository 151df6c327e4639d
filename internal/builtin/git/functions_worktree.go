package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// The functions for the further work trees of a repository.
func init() {
	module.Register("git.is_worktree", module.ReadsHost, repoArgs{}, isWorktree)
	module.Register("git.list_worktrees", module.ReadsHost, worktreesArgs{}, listWorktrees)
	module.Register("git.worktree_add", module.ChangesHost, worktreeArgs{}, addWorktree)
	module.Register("git.worktree_prune", module.ChangesHost, pruneArgs{Verbose: true}, pruneWorktrees)
	module.Register("git.worktree_rm", module.ChangesHost, repoArgs{}, removeWorktree)
}

// isWorktree reports whether a folder lies in a work tree that git worktree has added.
func isWorktree(ctx context.Context, _ *module.Env, a repoArgs) (bool, error) {
	if err := a.check(); err != nil || !hostfs.IsDir(a.Dir) {
		return false, err
	}
	gitDir, err := a.run(ctx, "rev-parse", "--absolute-git-dir")
	if exit := shell.Exited(err, 128); exit != nil && strings.Contains(exit.Stderr, "not a git repository") {
		return false, nil
	}
	return err == nil && hostfs.IsFile(gitDir+"/commondir"), err
}

type worktreesArgs struct {
	repoArgs
	Stale bool `arg:"stale"`       // Return those whose folder is gone, in place of the others.
	All   bool `arg:"all,keyword"` // Return both kinds.
}

// listWorktrees returns the commit and branch of each work tree, by its path.
func listWorktrees(ctx context.Context, _ *module.Env, a worktreesArgs) (*data.Map, error) {
	if a.All && a.Stale {
		return nil, errors.New(`only one of "all" and "stale" may be set`)
	}
	printed, err := a.run(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	trees := new(data.Map)
	for paragraph := range strings.SplitSeq(printed, "\n\n") {
		facts := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			label, value, _ := strings.Cut(line, " ")
			facts[label] = value
		}
		stale := !hostfs.IsDir(facts["worktree"])
		if facts["HEAD"] == "" || stale != a.Stale && !a.All {
			continue
		}
		branch, attached := strings.CutPrefix(facts["branch"], "refs/heads/")
		tree := data.NewMap("stale", stale, "HEAD", facts["HEAD"], "detached", !attached, "branch", branch)
		if !attached {
			tree.Set("branch", nil)
			if tags, err := a.run(ctx, "tag", "--points-at", facts["HEAD"]); err != nil {
				return nil, err
			} else if tags != "" {
				tree.Set("tags", strings.Fields(tags))
			}
		}
		trees.Set(facts["worktree"], tree)
	}
	return trees, nil
}

type worktreeArgs struct {
	repoArgs
	Path        string `arg:"worktree_path,required"` // Where to put it.
	Ref         string `arg:"ref"`                    // What to check out there; HEAD unless given.
	ResetBranch bool   `arg:"reset_branch"`           // Move the branch there if it exists.
	Force       bool   `arg:"force"`                  // Allow a branch that is checked out elsewhere.
	Detach      bool   `arg:"detach"`                 // Make no branch.
	passed
	Branch string `arg:"branch,keyword"` // The branch to make; the last part of the path unless given.
}

// addWorktree adds a work tree, and returns what git printed.
func addWorktree(ctx context.Context, _ *module.Env, a worktreeArgs) (string, error) {
	head := []string{"-b", cmp.Or(a.Branch, filepath.Base(a.Path))}
	switch {
	case a.Detach && a.Branch != "":
		return "", errors.New(`only one of "branch" and "detach" may be set`)
	case a.Detach:
		head = []string{"--detach"}
	case a.ResetBranch:
		head[0] = "-B"
	}
	return a.do(ctx, invocation{passed: a.passed, verb: verb("worktree add", head, when(a.Force, "--force")), operands: []string{a.Path, a.Ref}, chatty: true})
}

type pruneArgs struct {
	repoArgs
	DryRun  bool   `arg:"dry_run"` // Only say what would go.
	Verbose bool   `arg:"verbose"` // Say what goes; true unless given.
	Expire  string `arg:"expire"`  // Only those older than this, such as 1.week.ago.
	passed
}

// pruneWorktrees forgets the work trees whose folder is gone, and returns what git printed.
func pruneWorktrees(ctx context.Context, _ *module.Env, a pruneArgs) (string, error) {
	command := verb("worktree prune", when(a.DryRun, "--dry-run"), when(a.Verbose, "--verbose"), when(a.Expire != "", "--expire="+a.Expire))
	return a.do(ctx, invocation{passed: a.passed, verb: command, chatty: true})
}

// removeWorktree deletes the folder of an added work tree, with all that it holds.
func removeWorktree(ctx context.Context, env *module.Env, a repoArgs) (bool, error) {
	if added, err := isWorktree(ctx, env, a); err != nil {
		return false, err
	} else if !added || !hostfs.IsFile(a.Dir+"/.git") {
		return false, fmt.Errorf("%s is not the top of a work tree that git worktree has added", a.Dir)
	}
	return true, hostfs.Remove(ctx, a.Dir)
}
