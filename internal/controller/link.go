package controller

import (
	"context"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/session"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// link is the connection to one host and the runner on it. A host's own visit
// and the mine share it while both need it.
type link struct {
	users   int // guarded by links.mu
	open    sync.Once
	err     error
	conn    *sshrun.Conn
	session *session.Session
	custom  *data.Map // the grains of salt://_grains

	mu   sync.Mutex
	read data.Map // the lazy grains that were asked for
}

type links struct {
	mu     sync.Mutex
	byHost map[*inventory.Host]*link
}

// acquire returns the host's link, which must be released even if it is broken.
func (r *Run) acquire(ctx context.Context, host *inventory.Host) *link {
	r.links.mu.Lock()
	if r.links.byHost == nil {
		r.links.byHost = map[*inventory.Host]*link{}
	}
	l := r.links.byHost[host]
	if l == nil {
		l = new(link)
		r.links.byHost[host] = l
	}
	l.users++
	r.links.mu.Unlock()
	l.open.Do(func() { l.err = r.openLink(ctx, host, l) })
	return l
}

func (r *Run) release(host *inventory.Host, l *link) {
	r.links.mu.Lock()
	l.users--
	last := l.users == 0
	if last {
		delete(r.links.byHost, host)
	}
	r.links.mu.Unlock()
	if !last {
		return
	}
	log := r.site.Log.With("host", host.ID)
	if l.session != nil {
		if err := l.session.Close(); err != nil && l.session.Err() == nil {
			log.Warn("the runner did not end cleanly: " + err.Error())
		}
	}
	if l.conn == nil {
		return
	}
	_ = l.conn.Close() // the results are in, or the fault is already reported
	if l.session != nil && l.session.Err() == nil {
		seen := l.session.Grains().Copy()
		seen.Update(&l.read)
		seen.Update(l.custom)
		if err := r.seen.Save(host.ID, seen); err != nil {
			log.Info("its grains were not saved for --offline: " + err.Error())
		}
	}
}

func (r *Run) openLink(ctx context.Context, host *inventory.Host, l *link) error {
	options, err := r.reach.Runner(host)
	if err != nil {
		return err
	}
	var started *thin.Session
	if r.site.Config.Masterless {
		started, err = thin.Local(ctx, thin.Options{GrainsFile: r.localGrainsFile(), Log: options.Log})
	} else if l.conn, err = r.dial(ctx, host); err == nil {
		defer r.timed(host, "start the runner")()
		started, err = thin.Start(ctx, l.conn, options)
	}
	if err != nil {
		return err
	}
	l.session = session.Of(started)
	setup := r.setup(host, r.Inventory.Target(host, nil), new(data.Map), r.hostOpts(host))
	if shipment := r.site.Plugins.Shipment(r.site.Config.Masterless); shipment != nil {
		setup.Opts.Set(plugin.OptsKey, shipment)
	}
	if err := l.session.Configure(setup); err != nil || len(r.site.Plugins.Sources(plugin.Grains)) == 0 {
		return err
	}
	custom, err := l.session.Call(ctx, "saltutil.custom_grains", arg.List{})
	l.custom, _ = custom.(*data.Map)
	return err
}

// grains returns the host's own grains, noting which lazy ones get read.
func (l *link) grains() *data.Map {
	greeted := l.session.Grains()
	grains := data.Clone(greeted)
	for _, key := range greeted.Keys() {
		if !greeted.IsLazy(key) {
			continue
		}
		grains.SetLazy(data.Str(key), func() data.Value {
			value := greeted.Get(key)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.read.Set(key, value)
			return data.Clone(value)
		})
	}
	grains.Update(data.Clone(l.custom))
	return grains
}

func (l *link) askedForGrains() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.read.Len() > 0
}
