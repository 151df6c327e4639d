package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/runner/undo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Undo makes a run save what it replaces.
type Undo struct {
	Store undo.Store
	RunID string
	// OnFail rolls the run back if a state has failed.
	OnFail bool
	// Login, if set, is called after the run, which is rolled back unless it returns nil.
	Login func(context.Context) error
}

// startSaving begins the journal, unless the run is dry or is not to be saved.
func (r *run) startSaving() {
	if u := r.options.Undo; u != nil && !r.env.Test {
		r.recorder = undo.NewRecorder(r.env, u.Store, u.RunID, u.Login != nil)
	}
}

// persistSaving is persist that first saves what the state replaces. If it cannot, no further state starts.
func (r *run) persistSaving(ctx context.Context, env *module.Env, n *node, how manner) result {
	if r.recorder == nil {
		return r.persist(ctx, env, n, how)
	}
	saving := r.recorder.Track(n.Chunk, n.function, n.watchers)
	outcome := r.persist(state.WithSaver(alter.With(ctx, saving.Save), saving), env, n, how)
	if err := saving.Done(ctx, outcome.Result); err != nil {
		r.aborted.Store(true)
		if outcome.Outcome = state.Failed; !strings.Contains(outcome.Comment, err.Error()) {
			outcome.Comment = joinLines(outcome.Comment, err.Error())
		}
		outcome.Comment = joinLines(outcome.Comment, "The run stops here")
	}
	return outcome
}

// watchers yields the declarations that watch or listen to n.
func (n *node) watchers(yield func(state.Chunk) bool) {
	for _, g := range n.watchedIn {
		for _, r := range g.reactions {
			if r.watcher != nil && !yield(r.watcher.Chunk) {
				return
			}
		}
	}
}

// finishSaving ends the journal, and takes the run back if it has failed or locked the controller out.
// That is done even once the run has been told to stop, or has lost its controller.
func (r *run) finishSaving(ctx context.Context) {
	if r.recorder == nil {
		return
	}
	ctx, u := context.WithoutCancel(ctx), r.options.Undo
	journal, err := r.recorder.Finish(ctx)
	if r.recorder = nil; err != nil {
		r.env.Log.Warn("the journal of this run is not complete, so its rollback may need force=True: " + err.Error())
	}
	if journal != nil {
		defer journal.Close()
	}
	if u.OnFail && r.failed.Load() {
		r.takeBack(ctx, journal)
		journal = nil
	}
	if u.Login == nil {
		return
	}
	err = u.Login(ctx)
	switch {
	case err == nil:
	case journal == nil:
		r.tell("guard_login", "login", failure(fmt.Sprintf("A new login fails, and there is nothing to roll back: %v", err)))
	default:
		r.tell("guard_login", "login", failure(fmt.Sprintf("The run is rolled back, since a new login fails: %v", err)))
		r.takeBack(ctx, journal)
		verdict := result{Result: state.Result{Outcome: state.Succeeded, Comment: "A new login works again"}}
		if err := u.Login(ctx); err != nil {
			verdict = failure(fmt.Sprintf("Even after the rollback, no new login is confirmed: %v", err))
		}
		r.tell("guard_login", "login_again", verdict)
	}
}

// takeBack rolls back the run that has just ended. Whatever has happened to its paths meanwhile counts as its own.
func (r *run) takeBack(ctx context.Context, journal *undo.Journal) {
	if journal == nil {
		return
	}
	r.options.Stop = nil
	rollback, err := r.options.Undo.Store.Prepare(ctx, r.env, journal, true)
	if err == nil {
		err = r.rollBack(ctx, rollback)
	}
	if err != nil {
		r.tell("rollback", "not_undone", failure(err.Error()))
	}
}

// Rollback takes back an earlier run, or for "" the last one. A refusal is returned before anything changes.
func Rollback(ctx context.Context, env *module.Env, id string, force bool, options Options, emit func(outcome.Event)) error {
	journal, err := options.Undo.Store.Open(id)
	if err != nil {
		return err
	}
	defer journal.Close()
	rollback, err := options.Undo.Store.Prepare(ctx, env, journal, force)
	if err != nil {
		return err
	}
	return newRun(env, options, emit).rollBack(ctx, rollback)
}

// rollBack restores, and then makes the reactions to what it has restored. Each part is reported as a state.
func (r *run) rollBack(ctx context.Context, rollback *undo.Rollback) error {
	r.reactions = new(reactions) // the journal stays until they are made, so they need no ledger
	r.options.Approval = nil
	r.resume()
	r.failed.Store(false)
	stopped := r.stopped
	r.stopped = false
	for _, task := range rollback.Tasks() {
		if s := task.State; !r.ended(ctx) {
			n := r.ownNode(module.Family(s.Function), s.ID, s.Name, task.Verb)
			n.Pos = diag.Pos{File: s.File, Line: s.Line}
			n.IDPos = n.Pos
			n.Low.Set("__sls__", s.SLS)
			r.start(n, false, func(*module.Env) result {
				return r.follow(ctx, n, func(ctx context.Context) result { return result{Result: task.Do(ctx)} })
			})
		}
	}
	chunks, withheld := rollback.Reactions()
	for _, chunk := range chunks {
		if r.resume(); !r.ended(ctx) {
			r.reactAgain(ctx, chunk)
		}
	}
	succeeded := !r.stopped && !r.failed.Load()
	// These fail the rollback, but another try would not help them.
	for _, key := range withheld {
		tag, _ := outcome.ParseTag(key)
		r.start(r.ownNode(module.Family(tag.Function), tag.ID, tag.Name, "mod_watch"), false, func(*module.Env) result {
			return failure("This reaction was not made. Its declaration holds a secret, so the host did not keep it: make it by hand")
		})
	}
	err := rollback.End(context.WithoutCancel(ctx), succeeded)
	if r.stopped {
		err = errors.Join(ErrStopped, err)
	}
	r.stopped = stopped
	return err
}

// resume lets states start again, since no failure may keep a rollback from going on.
func (r *run) resume() {
	r.halted.Store(false)
	r.aborted.Store(false)
}

func (r *run) reactAgain(ctx context.Context, chunk state.Chunk) {
	own := r.ownNode(chunk.Low.Text("state"), chunk.Low.Text("__id__"), chunk.Low.Text("name"), "mod_watch")
	n := newNode(ctx, r.env, chunk)
	n.id, n.tag, n.parallel = own.id, own.tag, false
	err := errors.Join(n.faults...)
	// The controller goes on without a pillar that does not compile, but a reaction must not take it for empty.
	if _, calls := n.bound.(state.Caller); err == nil && (calls || chunk.Low.Has("template")) && r.env.Pillar.Len() == 0 && r.options.Recompile != nil {
		_, err = r.options.Recompile(ctx, r.env.Grains)
	}
	if err != nil {
		r.start(n, false, func(*module.Env) result { return failure(err.Error()) })
		return
	}
	r.execute(state.WithRollingBack(ctx), n, onlyWatch)
}

// ownNode returns a node under which to report a part of a rollback. No two have the same tag.
func (r *run) ownNode(family, id, name, verb string) *node {
	if family != "guard_login" && family != "rollback" {
		id = "rollback_" + id
	}
	n := &node{id: id, saltenv: "base"}
	for count := 2; r.ownTags[outcome.Key(family, n.id, name, verb)]; count++ {
		n.id = fmt.Sprintf("%s (%d)", id, count)
	}
	n.Low = data.NewMap("state", family, "__id__", n.id, "name", name, "fun", verb)
	if n.tag = n.Tag(); r.ownTags == nil {
		r.ownTags = map[string]bool{}
	}
	r.ownTags[n.tag] = true
	return n
}

func (r *run) tell(family, verb string, what result) {
	r.start(r.ownNode(family, family, family, verb), false, func(*module.Env) result { return what })
}
