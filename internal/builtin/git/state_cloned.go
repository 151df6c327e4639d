package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("git.cloned", Cloned{})
	state.Register("git.detached", Detached{Remote: "origin", FetchRemote: true})
}

// Cloned clones a repository once, and does not update it.
type Cloned struct {
	checkout
	Branch string `arg:"branch"` // The branch to have checked out.
}

// Validate implements [state.Validator].
func (s Cloned) Validate() error { return s.check(s.Branch) }

// Plan implements [state.State].
func (s Cloned) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	j := s.job(env)
	if !j.repo.Exists(false) {
		var options []string
		if s.Branch != "" {
			options = []string{"--branch=" + s.Branch}
		}
		step, err := j.planClone(false, options, func(context.Context, job) error { return nil })
		if err != nil {
			return nil, fmt.Errorf("%s is neither a work tree nor an empty folder", s.Target)
		}
		step.Reports("new", j.described())
		return j.Plan, nil
	}
	head, err := j.repo.Head(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	if s.Branch == "" || s.Branch == head.Branch {
		return j.Plan, nil
	}
	refs, err := j.repo.Refs(ctx)
	if err != nil {
		return nil, err
	}
	// A tag or a commit is checked out on no branch.
	if head.Branch == "" && refs["refs/heads/"+s.Branch] == "" {
		if commit, err := j.repo.Commit(ctx, s.Branch); err != nil || commit == head.Commit {
			return j.Plan, err
		}
	}
	j.add("check out "+s.Branch, "checkout", s.Branch, "--").Reports("branch", change(cmp.Or(head.Branch, "HEAD"), s.Branch))
	return j.Plan, j.checkNotStranded(ctx, head)
}

// Detached keeps a clone at a revision, on no branch.
type Detached struct {
	checkout
	Rev           string `arg:"rev,required"`   // The branch, tag or commit.
	Remote        string `arg:"remote"`         // The name of the remote; origin unless given.
	ForceClone    bool   `arg:"force_clone"`    // Delete what the target holds if it is not a repository.
	ForceCheckout bool   `arg:"force_checkout"` // Move even if that discards local changes.
	FetchRemote   bool   `arg:"fetch_remote"`   // False looks for the revision only in what the clone already has.
	HardReset     bool   `arg:"hard_reset"`     // Discard uncommitted changes.
	Submodules    bool   `arg:"submodules"`     // Update the submodules too.
}

// Validate implements [state.Validator].
func (s Detached) Validate() error {
	if s.Rev == "" || s.Remote == "" {
		return errors.New(`neither "rev" nor "remote" may be empty`)
	}
	return s.check(s.Rev, s.Remote)
}

// Plan implements [state.State].
func (s Detached) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	j := s.job(env)
	exists := j.repo.Exists(false)
	g, err := state.Once(ctx, remoteKey{}, func() (goal, error) { return s.goal(ctx, j, exists) })
	if err != nil {
		return state.PendingIf(env.EarlierPending, err)
	}
	if exists {
		return j.Plan, s.planUpdate(ctx, j, g)
	}
	// Not --no-checkout: were the move to fail, a later run could take the empty work tree for the revision.
	step, err := j.planClone(s.ForceClone, []string{"--origin=" + s.Remote}, func(ctx context.Context, fresh job) error {
		if err := s.move(ctx, fresh, g, "", true); err != nil || !s.Submodules {
			return err
		}
		return fresh.run(ctx, updateSubmodules...)
	})
	if err == nil {
		step.Predicts("HEAD", change("", g.commit))
	}
	return j.Plan, err
}

func (s Detached) goal(ctx context.Context, j job, exists bool) (g goal, err error) {
	var refs Refs
	branches := "refs/heads/"
	switch {
	case isHash(s.Rev) && len(s.Rev) >= 40:
	case exists && !s.FetchRemote:
		branches = "refs/remotes/" + s.Remote + "/"
		refs, err = j.repo.Refs(ctx)
	default:
		refs, err = j.remote.Refs(ctx, s.Runner)
	}
	if err == nil {
		g, err = findGoal(refs, branches, s.Rev)
	}
	if err == nil && g.commit == "" {
		err = errors.New("the repository has no HEAD")
	}
	return g, err
}

func (s Detached) planUpdate(ctx context.Context, j job, g goal) error {
	head, err := j.repo.Head(ctx)
	if err != nil {
		return err
	}
	moves := !g.is(head.Commit)
	if moves && !s.ForceCheckout {
		if err := j.checkNotStranded(ctx, head); err != nil {
			return err
		}
	}
	commit, err := j.repo.Commit(ctx, g.commit)
	if err = errors.Join(err, j.planAddress(ctx, s.Remote)); err != nil {
		return err
	}
	if commit == "" && s.FetchRemote {
		j.add("fetch from "+s.Remote, "fetch", "--", s.Remote, "+refs/heads/*:refs/remotes/"+s.Remote+"/*", "+refs/tags/*:refs/tags/*").Prepares()
	}
	if s.HardReset && head.Dirty {
		j.add("discard the uncommitted changes", "reset", "--hard", "HEAD", "--")
	}
	if moves {
		j.Add(fmt.Sprintf("take %s to %.7s", s.Target, g.commit), func(ctx context.Context) error {
			return s.move(ctx, j, g, head.Commit, s.ForceCheckout)
		}).Predicts("HEAD", change(head.Commit, g.commit))
	}
	if !s.Submodules {
		return nil
	}
	return j.planSubmodules(ctx, moves)
}

func (s Detached) move(ctx context.Context, j job, g goal, from string, force bool) error {
	commit, err := j.reach(ctx, g)
	if err != nil {
		return err
	}
	checkout := []string{"checkout", "--detach", commit}
	if force {
		checkout = slices.Insert(checkout, 1, "--force")
	}
	if err = j.run(ctx, checkout...); err == nil {
		j.Changes.Set("HEAD", change(from, commit))
	}
	return err
}
