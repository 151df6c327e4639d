package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/checkout"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/gitcmd"
	"github.com/xssh/xssh/roster"
)

// ConfigLoader reads the config again, as it is in a copy of the work tree, with the same flags over it.
type ConfigLoader func(relocate.Move) (*config.Config, error)

// comparison is a job on the work tree, beside the same job on a commit.
type comparison struct {
	revision string
	checkout *checkout.Checkout

	now, then *jobRun // then is nil if the commit's config or roster is broken
	thenErr   error
	gone      *jobRun // then, but offline: no host is dialled that has left the roster

	hostsNow, hostsThen map[string]*roster.Host
	answers             sync.Map // a *hostAnswers by id
}

// compareWith opens the site as it was at a commit. From then on the job's hosts give both sides the same answers.
func (r *jobRun) compareWith(ctx context.Context, revision string) (err error) {
	top := r.site.WorkTree()
	if top == "" || r.job.LoadConfig == nil {
		return fmt.Errorf("cannot compare with %s: neither the config folder nor a file root of base is in a git repository", revision)
	}
	c := &comparison{revision: revision, now: r, hostsNow: r.byID}
	if c.checkout, err = checkout.New(ctx, top, revision); err != nil {
		return err
	}
	r.compared = c
	r.warnOfOtherRepositories(top)
	old, err := r.openCommit(ctx, c.checkout.Move)
	if c.thenErr = err; err == nil {
		c.then, c.gone, c.hostsThen = old.sideOf(r), old.sideOf(r), old.byID
		c.gone.job.Offline = true
	}
	return ctx.Err()
}

// warnOfOtherRepositories says which roots the comparison cannot speak for, though they have a history too.
func (r *jobRun) warnOfOtherRepositories(top string) {
	type warned string
	for _, root := range slices.Concat(r.site.Files.Patterns(), r.site.PillarFiles.Patterns()) {
		if other := gitcmd.WorkTree(root); other != "" && !hostfs.Within(other, top) && r.once.First(warned(other)) {
			r.site.Log.Warn(fmt.Sprintf("the repository %s is not compared: both sides read it as it is now, and only %s goes back", other, top))
		}
	}
}

// openCommit returns a controller that shares this one's caches and secrets, and keeps its warnings to itself.
func (r *jobRun) openCommit(ctx context.Context, move relocate.Move) (*Controller, error) {
	cfg, err := r.job.LoadConfig(move)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"cachedir", "pki_dir"} {
		cfg.Opts.Set(key, r.site.Config.Opts.Get(key))
	}
	s, err := site.New(ctx, cfg, slog.New(slog.DiscardHandler), site.Options{Offline: r.job.Offline, Saltenv: r.job.Args.Keywords.Text("saltenv"), Beside: r.site})
	if err != nil {
		return nil, err
	}
	s.Secrets = r.site.Secrets
	old, err := New(ctx, s, Options{})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return old, nil
}

// sideOf returns a job like another, for this controller's site, that nobody observes.
func (c *Controller) sideOf(r *jobRun) *jobRun {
	return &jobRun{Controller: c, job: r.job, function: r.function, observer: unobserved{}, compared: r.compared}
}

// close may be called on nil.
func (c *comparison) close() {
	if c == nil {
		return
	}
	var err error
	if c.then != nil {
		err = errors.Join(c.then.Close(), c.then.site.Close())
	}
	if err = errors.Join(err, c.checkout.Close()); err != nil {
		c.now.site.Log.Warn("cannot remove the temporary checkout of " + c.revision + ": " + err.Error())
	}
}

// isOld reports whether a job is the commit's side of a comparison.
func (r *jobRun) isOld() bool { return r.compared != nil && r != r.compared.now }

// hasLeft reports whether only the commit's roster has a host.
func (r *jobRun) hasLeft(host *roster.Host) bool {
	c := r.compared
	return c != nil && !r.site.Config.Masterless && c.hostsThen[host.ID] == host && c.hostsNow[host.ID] == nil
}

// formerSelf returns a host as the commit has it, or nil if it has joined the roster since.
func (c *comparison) formerSelf(ctx context.Context, host *roster.Host) *roster.Host {
	if !c.now.site.Config.Masterless && c.hostsNow[host.ID] != nil {
		return c.hostsThen[host.ID]
	}
	// It is this machine, or was named by its address.
	hosts, err := roster.Select(ctx, c.then.Roster, c.now.job.Target, c.now.job.Offline)
	if err != nil {
		return nil
	}
	c.then.targets = hosts[:1]
	return hosts[0]
}
