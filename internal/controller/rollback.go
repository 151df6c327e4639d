package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	command("state.rollback", rollbackArgs{}, rollback, module.CompilesStates, module.TakesBack)
}

// Undo is what a job asks about rollback, beyond the setting undoable. Each field implies Save.
type Undo struct {
	Save       bool
	OnFail     bool
	GuardLogin bool
}

type undoSettings struct {
	Undoable  bool    `arg:"undoable"`
	MaxSize   string  `arg:"undo_max_size"`
	LoginWait float64 `arg:"guard_login_timeout"`
}

func (r *jobRun) checkUndo() error {
	_, err := r.undo()
	return err
}

// undo returns what the job and the config say about rollback.
func (r *jobRun) undo() (u wire.Undo, _ error) {
	settings, asked := undoSettings{MaxSize: "1GiB", LoginWait: 30}, r.job.Undo
	if err := r.site.Config.Decode(&settings); err != nil {
		return u, err
	}
	size, _, err := hostfs.ParseSize(settings.MaxSize)
	switch {
	case err != nil || size < 1:
		return u, fmt.Errorf("undo_max_size must be a size, such as 500MB, not %q", settings.MaxSize)
	case settings.LoginWait < 1 || settings.LoginWait > 3600:
		return u, errors.New("guard_login_timeout must be from 1 to 3600 seconds")
	case asked != Undo{} && (!r.function.Is(module.CompilesStates) || r.function.Is(module.TakesBack|module.Offline)):
		return u, errors.New("--undoable, --rollback-on-fail and --guard-login are only for functions that apply states, such as state.apply and state.single")
	case asked.GuardLogin && r.site.Config.Masterless:
		return u, errors.New("--guard-login needs SSH: a masterless run has no login")
	}
	u = wire.Undo{Save: settings.Undoable || asked != Undo{}, MaxSize: size, OnFail: asked.OnFail}
	if asked.GuardLogin {
		u.LoginWait = clock.Seconds(settings.LoginWait)
	}
	return u, nil
}

// addUndo tells a bundle of states what is wanted of it.
func (h *hostRun) addUndo(bundle *wire.Bundle) {
	if bundle.Undo.Rollback {
		return
	}
	bundle.Undo, _ = h.undo() // the job has been checked
	if wait := bundle.Undo.LoginWait; wait > 0 {
		// It ends early enough for the runner to hear why it failed.
		bundle.Login = func(ctx context.Context) error { return h.loginAgain(ctx, wait*2/3) }
	}
}

type rollbackArgs struct {
	Run   string        `arg:"run|jid"`       // The id of the run; by default the last one that had --undoable.
	Force bool          `arg:"force,keyword"` // Also restore what has been changed since.
	Test  data.Value    `arg:"test,keyword"`  // Only predict the changes.
	Queue arg.Opt[bool] `arg:"queue,keyword"` // Wait for another run on the host to end; by default, as state_queue says.
}

// rollback puts back what a run with --undoable has changed, makes the reactions to that, and names what cannot be undone.
func rollback(ctx context.Context, h *hostRun, a rollbackArgs) (data.Value, error) {
	// Only some reactions need the pillar, and a broken one must not stand in the way of going back.
	env, err := h.functionEnv(ctx, scope{}, true)
	if err != nil && h.connected {
		h.site.Log.Warn("rolling back without the pillar: "+h.site.Secrets.Hide(err.Error()), "host", h.host.ID)
		env, err = h.functionEnv(ctx, scope{}, false)
	}
	if err != nil {
		return nil, err
	}
	env.setMode(h.isDry(request{runArgs: runArgs{modeArgs: modeArgs{Test: a.Test}}}, env), arg.Some(false))
	if err := h.configureRunner(env); err != nil {
		return nil, err
	}
	bundle := &wire.Bundle{Setup: env.setup, Undo: wire.Undo{Rollback: true, Run: a.Run, Force: a.Force}}
	return h.apply(ctx, bundle, wire.Locking{Queue: a.Queue.Or(h.settings.Queue)})
}
