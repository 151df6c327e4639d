// Package runner is the host's side of a run: it greets with the grains, then
// runs functions and states for the controller. It knows nothing of SSH.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	_ "github.com/xssh/xssh/internal/builtin"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/secret"
)

const (
	patience = 2 * time.Minute
	// orphanGrace is how long the work under way may go on once the controller is gone.
	orphanGrace = 15 * time.Minute
	// abortGrace is for aborted work to end its processes and remove its temporary files.
	abortGrace = 5 * time.Second
)

var errEnding = errors.New("the runner was told to end")

type runner struct {
	options Options
	peer    *wire.Peer
	grains  *data.Map
	files   *remoteFiles
	memo    *memo.Table
	plugins *plugin.Host
	environ []string    // the process's, before any job
	env     *module.Env // only the receiving goroutine touches this field

	// Ending stopping lets the steps under way finish; ending aborting does not.
	stopping, aborting context.Context

	working sync.WaitGroup
	mu      sync.Mutex
	tasks   map[uint32]*task // nil once no more work is taken
}

// Serve speaks the protocol until the controller hangs up or ctx ends, and the work under way has finished.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	peer := wire.NewPeer(in, out, wire.Config{In: wire.FromController, Out: wire.FromHost, Heartbeat: wire.DefaultHeartbeat, Patience: patience})
	defer peer.End(io.EOF)
	r := &runner{options: options, peer: peer, files: newRemoteFiles(peer), environ: os.Environ(), tasks: map[uint32]*task{}}
	var stop, abort context.CancelFunc
	r.stopping, stop = context.WithCancel(context.Background())
	r.aborting, abort = context.WithCancel(context.Background())
	defer func() { _ = r.plugins.Close() }() // it cannot fail
	defer abort()
	defer stop()

	if err := r.begin(); err != nil {
		return err
	}
	peer.Listen(r.handle)
	select {
	case <-ctx.Done():
	case <-peer.Context().Done():
	}
	stop()
	r.windDown(abort)
	peer.Flush()
	if err := peer.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (r *runner) collectGrains() (*data.Map, error) {
	return grains.Collect(cmp.Or(r.options.GrainsFile, "/etc/salt/grains"))
}

// regather collects the grains again, and keeps those that the controller or a state has set.
func (r *runner) regather(current *data.Map) (*data.Map, error) {
	fresh, err := r.collectGrains()
	if err != nil {
		return nil, err
	}
	for _, key := range current.Keys() {
		if !current.IsLazy(key) && (!r.grains.Has(key) || r.grains.IsLazy(key) || !data.Equal(current.Get(key), r.grains.Get(key))) {
			fresh.Set(key, current.Get(key))
		}
	}
	return fresh, nil
}

func (r *runner) greet() (err error) {
	if r.grains, err = r.collectGrains(); err != nil {
		return err
	}
	hello := &wire.Hello{Version: wire.Version, Grains: r.grains.Copy(), Boot: currentBoot()}
	for _, key := range r.grains.Keys() {
		if r.grains.IsLazy(key) {
			hello.Grains.Set(key, nil)
			hello.Lazy = append(hello.Lazy, data.Str(key))
		}
	}
	r.configure(&wire.Setup{Pillar: new(data.Map), Opts: new(data.Map), LogLevel: slog.LevelWarn})
	return r.peer.Send(0, hello)
}

func (r *runner) windDown(abort func()) {
	r.mu.Lock()
	r.tasks = nil
	r.mu.Unlock()
	finished := make(chan struct{})
	go func() {
		r.working.Wait()
		close(finished)
	}()
	for _, grace := range []time.Duration{orphanGrace, abortGrace} {
		select {
		case <-finished:
			return
		case <-time.After(grace):
			abort()
		}
	}
}

func (r *runner) handle(id uint32, m wire.Message) error {
	env := *r.env
	switch m := m.(type) {
	case *wire.Setup:
		r.configure(m)
	case *wire.Renew:
		return r.renew()
	case *wire.Grain:
		// Not a task: a slow name lookup must not keep the runner alive.
		go func(grains *data.Map) { r.peer.Finish(id, &wire.Done{Value: grains.Get(m.Name)}) }(r.grains)
	case *wire.Call:
		r.start(id, func(t *task) *wire.Done { return r.call(t, &env, m) })
	case *wire.Calls:
		r.start(id, func(t *task) *wire.Done { return r.calls(t, &env, m) })
	case *wire.Put:
		r.start(id, func(t *task) *wire.Done { return r.put(t, m) })
	case *wire.Get:
		r.start(id, func(t *task) *wire.Done { return r.get(t, m) })
	case *wire.Apply:
		r.start(id, func(t *task) *wire.Done { return wire.Failure(r.apply(t, &env, m)) })
	case *wire.Stop:
		r.mu.Lock()
		defer r.mu.Unlock()
		if t := r.tasks[id]; t != nil {
			t.end(m.Now)
		}
	default:
		return wire.Unexpected(m)
	}
	return nil
}

func (r *runner) configure(setup *wire.Setup) {
	target := setup.Target
	target.Grains = data.Clone(r.grains)
	target.Grains.Update(setup.Target.Grains)
	if target.ID != "" {
		grains.Identify(target.Grains, target.ID)
	}
	env := module.NewEnv(target)
	env.Pillar, env.Opts, env.Test = setup.Pillar, setup.Opts, setup.Test
	// The controller leaves these out, as they would travel twice.
	env.Opts.Set("grains", env.Grains)
	if env.Opts.Has("pillar") {
		env.Opts.Set("pillar", env.Pillar)
	}
	r.files.reset(setup.Envs)
	env.Files, env.Memo, env.Secrets, env.Controller = r.files, r.memo, new(secret.Set), r.askController
	env.Log = slog.New(&logForwarder{peer: r.peer, level: setup.LogLevel})
	if env.Opts.Has(plugin.OptsKey) {
		r.plugins.Load(env.Opts.Get(plugin.OptsKey))
		env.Opts.Delete(plugin.OptsKey)
	}
	if env.Opts.Has(plugin.BorrowKey) {
		r.plugins.Borrow(r.borrow, env.Opts.Text(plugin.BorrowKey))
		env.Opts.Delete(plugin.BorrowKey)
	}
	env.Custom = r.plugins
	r.env = env
}

func (r *runner) borrow(ctx context.Context, question plugin.Question, subject string) (data.Value, error) {
	return r.files.ask(ctx, &wire.Borrow{Question: string(question), Subject: subject})
}

func (r *runner) askController(ctx context.Context, function string, args arg.List) (data.Value, error) {
	if !module.Lookup(function).Is(module.HostMayCall) {
		return nil, engine.OnlyOnController(function)
	}
	return r.files.ask(ctx, &wire.Call{Function: function, Args: args})
}
