package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/salt/state"
)

// planUpdate plans the work on a clone that exists. It refuses as early as it can: before the
// fetch if the commit is already here, and always before the work tree is touched.
func (u update) planUpdate(ctx context.Context) (err error) {
	if u.goal.commit == "" {
		if u.head.Commit != "" {
			return errors.New("the remote repository has no HEAD, but the clone has commits")
		}
		return u.planAddress(ctx, u.Remote)
	}
	branches, _ := u.patterns()
	var takeOver []string
	if branches != "" {
		takeOver = []string{"--prune", "--no-tags", "--", u.remote.URL, "+" + u.tracking(branches)}
	}
	arrived, switches := u.goal.is(u.head.Commit), u.switches()
	if arrived && u.head.Dirty && u.ForceReset != always && !switches {
		if err = u.planAddress(ctx, u.Remote, takeOver...); u.Empty() {
			u.Comment = u.Target + " is up to date, and keeps its uncommitted changes"
		}
		return err
	}
	moves := switches || u.UpdateHead && !arrived || arrived && u.head.Dirty
	commit := u.head.Commit
	if commit != u.goal.commit {
		if commit, err = u.repo.Commit(ctx, u.goal.commit); err != nil {
			return err
		}
	}
	if mine := u.ours.Tag(u.Rev); u.goal.kind == tag && commit != "" && mine != "" && mine != commit && u.ForceReset == never {
		return fmt.Errorf("the tag %s is %.7s here, but %.7s on the remote: force_reset would replace it", u.Rev, mine, commit)
	}
	forced := false
	if moves {
		if forced, err = u.mustForce(ctx, commit); err != nil {
			return err
		}
	}
	if err := u.planAddress(ctx, u.Remote, takeOver...); err != nil {
		return err
	}
	u.planFetch(commit == "")
	if moves {
		u.planMove(forced)
	} else if !arrived {
		return nil
	}
	if err := u.planUpstream(ctx, cmp.Or(u.Branch, u.head.Branch)); err != nil || !u.Submodules {
		return err
	}
	return u.planSubmodules(ctx, moves)
}

func (u update) switches() bool { return u.Branch != "" && u.Branch != u.head.Branch }

// base is the commit from which the local branch has to move; a new branch has none.
func (u update) base() string {
	if u.switches() {
		return u.ours["refs/heads/"+u.Branch]
	}
	return u.head.Commit
}

// mustForce reports whether going to a commit discards anything, and refuses if that is not
// allowed. Of a commit that has yet to be fetched, given as "", it judges only the work tree.
func (u update) mustForce(ctx context.Context, commit string) (bool, error) {
	if u.switches() && !u.ForceCheckout {
		if u.head.Dirty {
			return false, fmt.Errorf("%s has uncommitted changes: force_checkout would discard them", u.Target)
		}
		if err := u.checkNotStranded(ctx, u.head); err != nil {
			return false, err
		}
	}
	if u.head.Dirty && !u.switches() && u.ForceReset == never {
		return false, fmt.Errorf("%s has uncommitted changes: force_reset would discard them", u.Target)
	}
	if commit == "" || u.base() == "" {
		return u.head.Dirty, nil
	}
	_, forward, err := u.repo.Ask(ctx, "merge-base", "--is-ancestor", u.base(), commit)
	if err == nil && !forward && u.ForceReset == never {
		err = fmt.Errorf("going from %.7s to %.7s is not a fast-forward: force_reset would discard the commits in between", u.base(), commit)
	}
	return !forward || u.head.Dirty, err
}

func (u update) planMove(knownForced bool) {
	step := u.Add(fmt.Sprintf("take %s to %.7s", u.Target, u.goal.commit), func(ctx context.Context) error {
		commit, err := u.reach(ctx, u.goal)
		if err != nil {
			return err
		}
		forced, err := u.mustForce(ctx, commit)
		if err != nil {
			return err
		}
		if u.switches() {
			checkout := []string{"checkout", "-B", u.Branch, commit, "--"}
			if u.ForceCheckout {
				checkout = slices.Insert(checkout, 1, "--force")
			}
			err = u.run(ctx, checkout...)
		} else if u.ForceReset != never {
			err = u.run(ctx, "reset", "--hard", commit, "--")
		} else {
			// Unlike a reset, a merge stops at an untracked file that is in the way.
			err = u.run(ctx, "merge", "--ff-only", commit)
		}
		if err != nil {
			return err
		}
		if forced {
			u.Changes.Set("forced update", true)
		}
		now, err := u.repo.Commit(ctx, "HEAD")
		if now != u.head.Commit {
			u.Changes.Set("revision", change(u.head.Commit, now))
		}
		if err == nil && now != commit {
			err = fmt.Errorf("git succeeded, but HEAD is %.7s", now)
		}
		return err
	})
	if !u.goal.is(u.head.Commit) {
		step.Predicts("revision", change(u.head.Commit, u.goal.commit))
	}
	if u.switches() {
		step.Predicts("branch", change(u.head.Branch, u.Branch))
	}
	if knownForced {
		step.Predicts("forced update", true)
	}
}

// matches reports whether a name fits the pattern of a refspec, which has at most one star.
func matches(pattern, name string) bool {
	prefix, suffix, star := strings.Cut(pattern, "*")
	return name == pattern || star && strings.HasPrefix(name, prefix) && strings.HasSuffix(name[len(prefix):], suffix)
}

// patterns returns the branches and the tags to fetch, with "" for none.
func (u update) patterns() (branches, tags string) {
	branches, tags = u.BranchPattern, u.TagPattern
	switch {
	case u.Depth > 0 && u.goal.kind == branch:
		branches, tags = u.Rev, ""
	case u.Depth > 0:
		branches, tags = "", u.Rev
	case !u.FetchTags && u.goal.kind == tag:
		tags = u.Rev
	case !u.FetchTags:
		tags = ""
	}
	return branches, tags
}

// tracking returns the refspec that puts the remote's branches under its name.
func (u update) tracking(branches string) string {
	return "refs/heads/" + branches + ":refs/remotes/" + u.Remote + "/" + branches
}

func (u update) planFetch(needed bool) {
	if u.seen.fetched && !needed {
		return
	}
	branches, tags := u.patterns()
	var refspecs []string
	if branches != "" {
		refspecs = append(refspecs, u.tracking(branches))
	}
	if tags != "" {
		refspecs = append(refspecs, "+refs/tags/"+tags+":refs/tags/"+tags)
	}
	newTags := slices.DeleteFunc(u.seen.refs.Under("refs/tags/"), func(name string) bool { return u.ours.Tag(name) != "" || !matches(tags, name) })
	stale := u.goal.kind == branch && matches(branches, u.Rev) && u.ours["refs/remotes/"+u.Remote+"/"+u.Rev] != u.goal.commit ||
		u.goal.kind == tag && matches(tags, u.Rev) && u.ours.Tag(u.Rev) != u.goal.commit
	if needed || stale || len(newTags) > 0 {
		if step := u.addFetch(refspecs...).Prepares(); len(newTags) > 0 {
			step.Reports("new_tags", newTags)
		}
	}
	gone := slices.DeleteFunc(u.ours.Under("refs/tags/"), func(name string) bool { return u.seen.refs.Tag(name) != "" })
	if u.SyncTags && len(gone) > 0 {
		u.add("delete the tags "+strings.Join(gone, ", "), append([]string{"tag", "--delete", "--"}, gone...)...).Reports("deleted_tags", gone)
	}
}

func (u update) addFetch(refspecs ...string) *state.Step {
	fetch := []string{"fetch"}
	if u.ForceFetch {
		fetch = append(fetch, "--force")
	}
	return u.Add("fetch from "+u.Remote, func(ctx context.Context) error {
		err := u.run(ctx, slices.Concat(fetch, []string{"--", u.Remote}, refspecs)...)
		u.seen.fetched = err == nil
		if err != nil && strings.Contains(err.Error(), "non-fast-forward") {
			err = fmt.Errorf("the remote has rewritten its history, which force_fetch would accept: %w", err)
		}
		return err
	})
}

func (u update) planBare(ctx context.Context) (err error) {
	if u.ours, err = u.repo.Refs(ctx); err != nil {
		return err
	}
	patterns, force := []string{"refs/heads/" + u.BranchPattern}, ""
	if u.Mirror {
		patterns, force = []string{"refs/*"}, "+"
	} else if u.FetchTags {
		patterns = append(patterns, "refs/tags/"+u.TagPattern)
	}
	var refspecs, behind []string
	for _, pattern := range patterns {
		refspecs = append(refspecs, force+pattern+":"+pattern)
		for _, ref := range u.seen.refs.Under("") {
			if matches(pattern, ref) && u.ours[ref] != u.seen.refs[ref] {
				behind = append(behind, ref)
			}
		}
	}
	var takeOver []string
	if u.ForceReset != never {
		takeOver = append([]string{"--force", "--", u.remote.URL}, refspecs...)
	}
	before, err := u.repo.Commit(ctx, "HEAD")
	if err = errors.Join(err, u.planAddress(ctx, u.Remote, takeOver...)); err != nil || len(behind) == 0 || u.seen.fetched {
		return err
	}
	u.addFetch(refspecs...).Reports("fetched", behind)
	if u.goal.commit != before {
		u.Add("read the new HEAD", func(ctx context.Context) error {
			now, err := u.repo.Commit(ctx, "HEAD")
			if now != before {
				u.Changes.Set("revision", change(before, now))
			}
			return err
		})
	}
	return nil
}
