package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("git.latest", Latest{Rev: "HEAD", UpdateHead: true, Remote: "origin", FetchTags: true, SyncTags: true, BranchPattern: "*", TagPattern: "*"})
}

// Latest keeps a clone at the newest commit of a branch, or at a tag or commit.
type Latest struct {
	checkout
	Rev           string `arg:"rev"`            // The branch, tag or commit; the remote's HEAD unless given.
	Branch        string `arg:"branch"`         // The local branch to put it on; the current one unless given.
	UpdateHead    bool   `arg:"update_head"`    // False fetches, and leaves the work tree alone.
	ForceCheckout bool   `arg:"force_checkout"` // Change branch even if that discards local changes.
	ForceClone    bool   `arg:"force_clone"`    // Delete what the target holds if it is not a repository.
	ForceFetch    bool   `arg:"force_fetch"`    // Accept history that the remote has rewritten.
	ForceReset    reset  `arg:"force_reset"`    // Discard local changes and commits. With remote-changes, only when there is something new.
	Submodules    bool   `arg:"submodules"`     // Update the submodules too.
	Bare          bool   `arg:"bare"`           // Keep a repository without a work tree.
	Mirror        bool   `arg:"mirror"`         // Keep a bare copy of every reference.
	Remote        string `arg:"remote"`         // The name of the remote; origin unless given.
	FetchTags     bool   `arg:"fetch_tags"`     // Fetch all tags; true unless given.
	SyncTags      bool   `arg:"sync_tags"`      // Delete the tags that the remote does not have; true unless given.
	Depth         int    `arg:"depth"`          // Clone only this many commits, of a branch or tag.
	BranchPattern string `arg:"refspec_branch"` // The branches to fetch; * unless given.
	TagPattern    string `arg:"refspec_tag"`    // The tags to fetch; * unless given.
}

type reset int

const (
	never reset = iota
	onRemoteChanges
	always
)

// Decode implements [arg.Decoder].
func (r *reset) Decode(v data.Value) error {
	switch {
	case v == nil, data.Equal(v, false):
		*r = never
	case data.Equal(v, true):
		*r = always
	case v == "remote-changes":
		*r = onRemoteChanges
	default:
		return fmt.Errorf("must be true, false or remote-changes, not %s", data.Repr(v))
	}
	return nil
}

func (s Latest) bare() bool { return s.Bare || s.Mirror }

// Validate implements [state.Validator].
func (s Latest) Validate() error {
	switch {
	case s.Rev == "" || s.Remote == "":
		return errors.New(`neither "rev" nor "remote" may be empty`)
	case s.bare() && s.Rev != "HEAD":
		return errors.New(`a bare repository or mirror takes no "rev"`)
	case s.Depth < 0, s.Depth > 0 && s.Rev == "HEAD":
		return errors.New(`"depth" must be positive, and needs a branch or tag as "rev"`)
	}
	return s.check(s.Rev, s.Branch, s.Remote, s.BranchPattern, s.TagPattern)
}

// Plan implements [state.State].
func (s Latest) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	u := update{Latest: s, job: s.job(env)}
	// The clone is looked at while the remote answers.
	var clone cloneView
	var looking sync.WaitGroup
	if repo := u.repo; !s.bare() && repo.Exists(false) {
		looking.Go(func() { clone = repo.view(ctx) })
	}
	var err error
	if u.seen, err = state.Once(ctx, remoteKey{}, func() (*remoteView, error) {
		refs, err := u.remote.Refs(ctx, s.Runner)
		return &remoteView{refs: refs}, err
	}); err == nil {
		u.goal, err = findGoal(u.seen.refs, "refs/heads/", s.Rev)
	}
	looking.Wait()
	switch {
	case err != nil:
		// An earlier state may bring git, the user, a key, or the repository itself.
		return state.PendingIf(env.EarlierPending, err)
	case s.Depth > 0 && u.goal.kind == hash:
		err = errors.New(`"depth" needs a branch or tag as "rev"`)
	case s.bare() && !u.repo.Exists(true), !s.bare() && !clone.exists:
		err = u.planFirstClone()
	case s.bare():
		err = u.planBare(ctx)
	case clone.err != nil:
		err = clone.err
	default:
		u.head, u.ours = clone.head, clone.refs
		err = u.planUpdate(ctx)
	}
	return u.job.Plan, err
}

// update is what git.latest has learnt.
type update struct {
	Latest
	job
	goal goal
	seen *remoteView
	ours Refs
	head Head
}

// cloneView is a work tree as it stands.
type cloneView struct {
	exists bool
	head   Head
	refs   Refs
	err    error
}

func (r Repo) view(ctx context.Context) cloneView {
	v := cloneView{exists: true}
	if v.head, v.err = r.Head(ctx); v.err == nil {
		v.refs, v.err = r.Refs(ctx)
	}
	return v
}

// remoteKey is the key, for [state.Once], of what a state has asked its remote.
type remoteKey struct{}

// remoteView is the remote as it was when the state began.
type remoteView struct {
	refs Refs
	// fetched says that the clone has since had the remote's references, which a push may have made newer than these.
	fetched bool
}

func (u update) planFirstClone() error {
	var options []string
	switch {
	case u.Mirror:
		options = []string{"--mirror"}
	case u.Bare:
		options = []string{"--bare"}
	}
	if u.Remote != "origin" {
		options = append(options, "--origin="+u.Remote)
	}
	if u.Depth > 0 {
		options = append(options, "--depth="+strconv.Itoa(u.Depth), "--branch="+u.Rev)
	}
	step, err := u.planClone(u.ForceClone, options, func(ctx context.Context, fresh job) error {
		u.seen.fetched = true
		if u.goal.commit == "" {
			return nil
		}
		commit, err := fresh.reach(ctx, u.goal)
		if err == nil && !u.bare() {
			err = u.arrange(ctx, fresh, commit)
		}
		if err == nil {
			u.Changes.Set("revision", change("", commit))
		}
		return err
	})
	if err == nil {
		step.Reports("new", u.described())
	}
	return err
}

// arrange takes a new clone, which holds nothing to lose, to the commit.
func (u update) arrange(ctx context.Context, fresh job, commit string) error {
	move := []string{"reset", "--hard", commit, "--"}
	if u.Branch != "" {
		move = []string{"checkout", "--force", "-B", u.Branch, commit, "--"}
	}
	if err := fresh.run(ctx, move...); err != nil {
		return err
	}
	head, err := fresh.repo.Head(ctx)
	if err != nil {
		return err
	}
	fresh.Plan = new(state.Plan)
	u.job = fresh
	if u.Submodules {
		u.add("update the submodules", updateSubmodules...)
	}
	if err := u.planUpstream(ctx, head.Branch); err != nil {
		return err
	}
	return u.Do(ctx)
}

// planUpstream has a local branch track the wanted branch, and nothing if it is pinned.
func (u update) planUpstream(ctx context.Context, local string) error {
	if local == "" || u.goal.kind == remoteHead {
		return nil
	}
	for _, setting := range [][2]string{{"remote", u.Remote}, {"merge", "refs/heads/" + u.Rev}} {
		key, want := "branch."+local+"."+setting[0], setting[1]
		switch have, err := u.repo.Setting(ctx, key); {
		case err != nil:
			return err
		case u.goal.kind == branch && have != want:
			u.add("set "+key+" to "+want, "config", "--local", "--replace-all", key, want)
		case u.goal.kind != branch && have != "":
			u.add("unset "+key, "config", "--local", "--unset-all", key)
		}
	}
	return nil
}
