package git

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// checkout is the arguments that say what is cloned, where to and how.
type checkout struct {
	Name   string `arg:"name,required"`   // The address of the repository.
	Target string `arg:"target,required"` // The folder for the clone.
	Runner
	access
}

func (c checkout) check(names ...string) error {
	errs := []error{c.Check(c.Name), checkDir(c.Target)}
	for _, name := range names {
		if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "+") || strings.ContainsAny(name, " \t\r\n:~^?[\\") || strings.Contains(name, "..") {
			errs = append(errs, fmt.Errorf("%q cannot name a revision, branch or remote", name))
		}
	}
	return errors.Join(errs...)
}

// Edits implements [state.Editor]. git fails at another git's lock, and does not wait for it.
func (c checkout) Edits(*module.Env) []string { return []string{c.Target} }

func checkDir(path string) error {
	if !filepath.IsAbs(path) || filepath.Clean(path) == "/" {
		return fmt.Errorf("the folder %q must be an absolute path below /", path)
	}
	return nil
}

// job is one state's work on one clone.
type job struct {
	*state.Plan
	repo   Repo
	remote remote
	runner Runner
}

func (c checkout) job(env *module.Env) job {
	return job{new(state.Plan), c.At(c.Target), c.Open(env, c.Name), c.Runner}
}

func (j job) run(ctx context.Context, args ...string) error {
	_, err := j.remote.Run(ctx, j.repo, args...)
	return err
}

// add plans one git command.
func (j job) add(summary string, args ...string) *state.Step {
	return j.Add(summary, func(ctx context.Context) error { return j.run(ctx, args...) })
}

// change is how Salt reports a value that moves, with null for none.
func change(before, after string) *data.Map {
	if before == "" {
		return data.NewMap("old", nil, "new", after)
	}
	return data.NewMap("old", before, "new", after)
}

// occupants returns what is in the way of a new repository, which only force may remove.
func occupants(dir string, force bool, forceArgument string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case len(entries) > 0 && !force:
		return nil, fmt.Errorf("%s is not empty, and is not such a repository: %s would delete what it holds", dir, forceArgument)
	}
	return entries, err
}

func removeEntries(ctx context.Context, dir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		if err := hostfs.Remove(ctx, filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// planClone plans a clone, which finish then puts in order. What force deletes stays until both have succeeded.
func (j job) planClone(force bool, options []string, finish func(context.Context, job) error) (*state.Step, error) {
	target := j.repo.Dir
	old, err := occupants(target, force, "force_clone")
	if err != nil {
		return nil, err
	}
	step := j.Add("clone "+j.remote.URL+" to "+target, func(ctx context.Context) error {
		fresh := j
		if len(old) > 0 {
			fresh.repo = j.runner.At(filepath.Join(target, ".xssh-clone-"+rand.Text()))
			defer os.RemoveAll(fresh.repo.Dir)
		}
		if _, err := j.remote.Run(ctx, j.runner.In("/"), slices.Concat([]string{"clone"}, options, []string{"--", j.remote.URL, fresh.repo.Dir})...); err != nil {
			return err
		}
		err := finish(ctx, fresh)
		if err != nil && len(old) == 0 {
			j.Changes.Set("new", j.described()) // the clone stays, for the next run to put in order
		}
		if err != nil || len(old) == 0 {
			return err
		}
		cloned, err := os.ReadDir(fresh.repo.Dir)
		if err == nil {
			j.Changes.Set("forced clone", true)
			err = removeEntries(ctx, target, old)
		}
		for _, entry := range cloned {
			if err == nil {
				err = os.Rename(filepath.Join(fresh.repo.Dir, entry.Name()), filepath.Join(target, entry.Name()))
			}
		}
		return err
	})
	if force && hostfs.IsDir(target) {
		step.Reports("forced clone", true)
	}
	return step, nil
}

func (j job) described() string { return j.remote.URL + " => " + j.repo.Dir }

// planAddress points a remote at the repository. If it was another repository's, git fetch first runs with takeOver, to
// replace what is known of that one. Were the address changed first, a run that is cut short would leave the two mixed.
func (j job) planAddress(ctx context.Context, name string, takeOver ...string) error {
	stored, err := j.repo.Setting(ctx, "remote."+name+".url")
	switch {
	case err != nil:
	case stored == "":
		j.add("add the remote "+name, "remote", "add", "--", name, j.remote.URL).Reports("new", j.remote.URL+" => "+name)
	case !j.remote.Is(stored):
		if bare, _ := cutLogin(stored); bare != j.remote.URL && len(takeOver) > 0 {
			j.add("fetch the branches of "+j.remote.URL, append([]string{"fetch"}, takeOver...)...)
		}
		j.add("point the remote "+name+" at "+j.remote.URL, "remote", "set-url", "--", name, j.remote.URL)
	}
	return err
}

// checkNotStranded refuses to leave commits that only a detached HEAD holds.
func (j job) checkNotStranded(ctx context.Context, head Head) error {
	if head.Branch != "" || head.Commit == "" {
		return nil
	}
	own, err := j.repo.Run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
	if err != nil || own == "" {
		return err
	}
	// A commit that was only checked out may have lost its branch upstream, but is no work of anyone here.
	how, err := j.repo.Run(ctx, "reflog", "--max-count=1", "--format=%gs", "HEAD", "--")
	if err == nil && !strings.HasPrefix(how, "checkout:") {
		err = fmt.Errorf("the commit %.7s is on no branch: force_checkout would abandon it", own)
	}
	return err
}

type kind int

const (
	remoteHead kind = iota
	branch
	tag
	hash
)

// goal is the commit that a revision stands for. That of a hash may be abbreviated, and an empty repository has none.
type goal struct {
	kind   kind
	commit string
}

func (g goal) is(commit string) bool { return commit != "" && strings.HasPrefix(commit, g.commit) }

func findGoal(refs Refs, branches, rev string) (goal, error) {
	switch {
	case rev == "HEAD":
		return goal{remoteHead, cmp.Or(refs["HEAD"], refs[branches+"HEAD"])}, nil
	case refs[branches+rev] != "":
		return goal{branch, refs[branches+rev]}, nil
	case refs.Tag(rev) != "":
		return goal{tag, refs.Tag(rev)}, nil
	case isHash(rev):
		return goal{hash, strings.ToLower(rev)}, nil
	}
	return goal{}, fmt.Errorf("the repository has no branch or tag %s", rev)
}

func isHash(rev string) bool {
	return len(rev) >= 4 && strings.Trim(rev, "0123456789abcdefABCDEF") == ""
}

// reach returns the goal's whole hash, once it should have been fetched.
func (j job) reach(ctx context.Context, g goal) (string, error) {
	commit, err := j.repo.Commit(ctx, g.commit)
	if err == nil && !g.is(commit) {
		err = fmt.Errorf("the commit %s is on no branch or tag that was fetched", g.commit)
	}
	return commit, err
}
