package controller

import (
	"cmp"
	"context"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// RunnerLog is the log group of what is said about a runner, and not about the tree: that it is being built, say.
const RunnerLog = "runner"

// hostConn is the connection to one host and the runner on it. A host's own
// run and the mine share it while both need it. Each job has the runner start afresh, and so sees fresh grains.
type hostConn struct {
	users   int // guarded by hostConns.mu
	open    sync.Once
	err     error
	ssh     *sshrun.Conn // nil if masterless
	session *thin.Session
	custom  *data.Map // the grains of salt://_grains

	// The commit's side of a comparison has no SSH connection of its own, and takes the lender's grains.
	lender   *hostConn
	giveBack func()

	mu   sync.Mutex
	read data.Map // the lazy grains that were asked for
}

type hostConns struct {
	mu     sync.Mutex
	byHost map[*roster.Host]*hostConn
}

// acquire returns the host's connection, which must be released even if it is broken.
func (r *jobRun) acquire(ctx context.Context, host *roster.Host) *hostConn {
	r.conns.mu.Lock()
	if r.conns.byHost == nil {
		r.conns.byHost = map[*roster.Host]*hostConn{}
	}
	c := r.conns.byHost[host]
	if c == nil {
		c = new(hostConn)
		r.conns.byHost[host] = c
	}
	c.users++
	r.conns.mu.Unlock()
	c.open.Do(func() { c.err = r.startRunner(ctx, host, c) })
	return c
}

func (r *jobRun) release(host *roster.Host, c *hostConn) {
	r.conns.mu.Lock()
	c.users--
	last := c.users == 0
	if last {
		delete(r.conns.byHost, host)
	}
	r.conns.mu.Unlock()
	if !last {
		return
	}
	if c.ssh != nil && c.lender == nil && c.session != nil && c.session.Err() == nil {
		r.saveGrains(host, c)
		r.idle.leaveRunner(c.ssh, c.session)
		r.idle.put(c.ssh)
		return
	}
	if c.session != nil {
		_ = c.session.Close() // it cannot fail
	}
	switch {
	case c.lender != nil:
		c.giveBack()
	case c.ssh != nil:
		r.idle.drop(c.ssh)
	}
}

func (c *Controller) saveGrains(host *roster.Host, conn *hostConn) {
	seen := conn.session.Grains().Copy()
	seen.Update(&conn.read)
	seen.Update(conn.custom)
	if err := c.seen.Save(host.ID, seen); err != nil {
		c.site.Log.Info("its grains were not saved for --offline: "+err.Error(), "host", host.ID)
	}
}

func (r *jobRun) startRunner(ctx context.Context, host *roster.Host, c *hostConn) error {
	switch {
	case r.hasLeft(host):
		return errLeft
	case r.isOld():
		return r.startOldRunner(ctx, host, c)
	}
	options, err := host.Runner()
	if err != nil {
		return err
	}
	options.Log = options.Log.WithGroup(RunnerLog)
	if r.site.Config.Masterless {
		c.session, err = r.startLocalRunner(ctx, options)
	} else if c.ssh, c.session, err = r.attach(ctx, host, options); err == nil {
		r.noteBoot(host, c.session)
	}
	if err != nil {
		return err
	}
	return r.prepareRunner(ctx, host, c)
}

func (c *Controller) startLocalRunner(ctx context.Context, options thin.Options) (*thin.Session, error) {
	return thin.Local(ctx, thin.Options{GrainsFile: grains.FileOf(c.site.Config.Opts), Log: options.Log})
}

// prepareRunner gives a runner the tree's modules, and asks it for their grains.
func (r *jobRun) prepareRunner(ctx context.Context, host *roster.Host, c *hostConn) error {
	setup := r.runnerSetup(host, host.Target(nil), new(data.Map))
	if shipment := r.site.Plugins.Shipment(r.site.Config.Masterless); shipment != nil {
		setup.Opts.Set(plugin.OptsKey, shipment)
	}
	if salt := r.site.Salt; salt != nil && r.site.Config.Masterless {
		setup.Opts.Set(plugin.BorrowKey, salt.Python)
	} else if salt != nil {
		setup.Opts.Set(plugin.BorrowKey, "")
	}
	if err := thin.Configure(c.session, setup, r.services(host)); err != nil || len(r.site.Plugins.Sources(plugin.Grains)) == 0 {
		return err
	}
	custom, err := thin.Caller(c.session)(ctx, "saltutil.custom_grains", arg.List{})
	c.custom, _ = custom.(*data.Map)
	return err
}

// grains returns the host's own grains, for the caller to clone, noting which lazy ones get read.
func (c *hostConn) grains() *data.Map {
	greeted := cmp.Or(c.lender, c).session.Grains()
	own := greeted.Copy()
	for _, key := range greeted.Keys() {
		if !greeted.IsLazy(key) {
			continue
		}
		own.SetLazy(data.Str(key), func() data.Value {
			value := greeted.Get(key)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.read.Set(key, value)
			return data.Clone(value)
		})
	}
	own.Update(c.custom)
	return own
}

func (c *hostConn) askedForGrains() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read.Len() > 0
}
