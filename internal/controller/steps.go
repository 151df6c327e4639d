package controller

import (
	"context"
	"fmt"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/pillar"
)

// This file is what a command of several jobs needs between them.

// unobserved returns a run for work that is no job of the user's, such as finding the hosts of a target.
func (c *Controller) unobserved(offline bool) *jobRun {
	return &jobRun{Controller: c, job: Job{Offline: offline}, observer: unobserved{}}
}

// untilAbort returns a context that outlasts the first Ctrl-C, and ends at the second.
func untilAbort(ctx context.Context, abort <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		select {
		case <-abort:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// Reread returns a controller that reads the roster and the trees anew. It shares this one's connections, so only one of them is closed.
func (c *Controller) Reread(ctx context.Context) (*Controller, error) {
	fresh, err := New(ctx, c.opened.WithFreshFiles(), c.options)
	if err != nil {
		return nil, err
	}
	fresh.idle, fresh.dialer, fresh.boots = c.idle, c.dialer, c.boots
	return fresh, nil
}

// CheckCall finds what is wrong with a job's function and its arguments, and runs nothing.
func (c *Controller) CheckCall(job Job) error {
	r := &jobRun{Controller: c, job: job, function: module.Lookup(job.Function)}
	if _, err := r.bindAction(); err != nil {
		return err
	}
	if r.function == nil || r.function.Command != nil || c.site.Plugins.Claims(job.Function) || c.site.Salt != nil {
		return nil // only the host can tell
	}
	_, args, err := takeScope(job.Function, module.AsTyped(job.Function, job.Args))
	if err == nil {
		_, err = arg.Bind(reflect.New(reflect.TypeOf(r.function.Defaults)).Interface(), args)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", job.Function, err)
	}
	return nil
}

// PillarOf compiles the pillar of any id without connecting, from the grains last seen, the roster's, and those given.
func (c *Controller) PillarOf(ctx context.Context, given data.Target) (*data.Map, error) {
	seen, err := c.seen.Load(given.ID)
	if err != nil {
		return nil, err
	}
	overlay := given.Grains
	given.Grains = seen.Grains
	target, err := c.Roster.Complete(given)
	if err != nil {
		return nil, err
	}
	target.Grains.Update(overlay)
	return pillar.CompileIn(ctx, c.pillar, c.unobserved(false).siteEnv(target), nil)
}

// Mine answers mine.get for the controller itself.
func (c *Controller) Mine(ctx context.Context, args arg.List, offline bool) (data.Value, error) {
	return c.unobserved(offline).mineGet(ctx, "", args, false)
}
