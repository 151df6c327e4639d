package controller

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/thin"
)

// startOldRunner gives the commit's side a runner of its own, for the commit's modules, pillar and files.
// It runs on the connection of the work tree's side, whose grains it takes.
func (r *jobRun) startOldRunner(ctx context.Context, host *roster.Host, c *hostConn) error {
	now := r.compared.now
	present := r.compared.hostsNow[host.ID]
	if present == nil || now.site.Config.Masterless {
		present = now.targets[0] // the only one, as no roster lists it
	}
	lender := now.acquire(ctx, present)
	c.lender, c.giveBack = lender, func() { now.release(present, lender) }
	options, err := present.Runner()
	if err := cmp.Or(lender.err, err); err != nil {
		return err
	}
	if options.Log = options.Log.WithGroup(RunnerLog); lender.ssh == nil {
		c.session, err = now.startLocalRunner(ctx, options)
	} else {
		c.session, err = thin.Start(ctx, lender.ssh, options)
	}
	if err == nil {
		err = r.prepareRunner(ctx, host, c)
	}
	if r.compared.sameGrainModules() {
		c.custom = lender.custom
	}
	return err
}

// sameGrainModules reports whether both sides have the same salt://_grains, and the same helpers for them.
func (c *comparison) sameGrainModules() bool {
	then, now := c.then.site.Plugins, c.now.site.Plugins
	return reflect.DeepEqual(then.Sources(plugin.Grains), now.Sources(plugin.Grains)) &&
		(len(now.Sources(plugin.Grains)) == 0 || reflect.DeepEqual(then.Sources(plugin.Utils), now.Sources(plugin.Utils)))
}

// errLeft keeps a run from dialling a host that is no longer in the roster.
var errLeft = errors.New("it has left the roster")

// hostAnswers is what one host has told either side of a comparison.
type hostAnswers struct {
	mu         sync.Mutex
	byQuestion map[string]*answerLog
}

// answerLog is the answers to one question, in order. The side that asked first asks the host each time, and the other is told the same.
type answerLog struct {
	asker   *Controller
	answers []hostAnswer
	retold  int
}

type hostAnswer struct {
	value  data.Value
	err    error
	failed bool
}

// askOnce gives both sides the same answer, unless it depends on something of the tree in which they differ.
func (c *comparison) askOnce(ctx context.Context, h *hostRun, name string, args arg.List) (data.Value, error) {
	question := callKey(name, args)
	if h.env != nil {
		question += snapshot.CallInputs(ctx, h.asOnHost(h.env), h.site.Shared, state.Call{Function: name, Args: args})
	}
	stored, _ := c.answers.LoadOrStore(h.host.ID, &hostAnswers{byQuestion: map[string]*answerLog{}})
	all := stored.(*hostAnswers)
	all.mu.Lock()
	var answer hostAnswer
	log := all.byQuestion[question]
	known := log != nil && log.asker != h.Controller
	if known {
		answer = log.answers[min(log.retold, len(log.answers)-1)]
		log.retold++
	}
	all.mu.Unlock()
	if !known {
		// The lock is not held meanwhile, since the host may ask the mine, and so itself.
		tracked, failed := module.TrackFailure(ctx)
		answer.value, answer.err = h.askHost(tracked, name, args)
		answer.failed = failed()
		all.mu.Lock()
		if all.byQuestion[question] == nil {
			all.byQuestion[question] = &answerLog{asker: h.Controller}
		}
		all.byQuestion[question].answers = append(all.byQuestion[question].answers, answer)
		all.mu.Unlock()
	}
	if answer.failed {
		module.MarkFailed(ctx)
	}
	return data.Clone(answer.value), answer.err
}

// asOnHost returns the host as its file templates see it.
func (h *hostRun) asOnHost(env *hostEnv) *module.Env {
	onHost := *env.sls
	onHost.Files, onHost.Opts, onHost.Controller = h.hostFiles(), env.setup.Opts.Copy(), h.services(h.host).Call
	if onHost.Opts.Set("grains", onHost.Grains); onHost.Opts.Has("pillar") {
		onHost.Opts.Set("pillar", onHost.Pillar)
	}
	if move, moved := h.site.Config.Opts.Lookup(relocate.OptsKey); moved {
		onHost.Opts.Set(relocate.OptsKey, move)
	}
	return &onHost
}
