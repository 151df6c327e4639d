// Package controller runs jobs on hosts. highstate.go holds the run of one host, from top to bottom.
package controller

import (
	"context"
	"errors"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	_ "github.com/xssh/xssh/internal/builtin" // the built-in states and functions
	"github.com/xssh/xssh/internal/controller/grainstore"
	_ "github.com/xssh/xssh/internal/controller/manual" // sys.doc, whose text the runner need not carry
	"github.com/xssh/xssh/internal/controller/minestore"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/tops"
)

// Controller is a site whose config and roster have been checked. It runs any number of jobs.
type Controller struct {
	Roster *roster.Roster

	byID     map[string]*roster.Host // of the roster
	opened   *site.Site              // as New was given it
	options  Options
	site     *site.Site
	settings settings
	tops     *tops.Resolver
	pillar   *pillar.Compiler
	dialer   *sshrun.Dialer
	idle     *connPool
	boots    *boots
	seen     grainstore.Store
	lastMine minestore.Store // for on_error='last'
	sentMine minestore.Store // of mine.send
	once     memo.Table      // for what is done once however many hosts ask, such as making a key
}

type settings struct {
	MaxProcs       int       `arg:"ssh_max_procs"`
	KeyDeploy      bool      `arg:"ssh_key_deploy"`
	UpdateRoster   bool      `arg:"ssh_update_roster"`
	Queue          bool      `arg:"state_queue"`
	MineFunctions  arg.Pairs `arg:"mine_functions"`
	KeepCiphertext []string  `arg:"keep_ciphertext"`
}

// Options is what the config does not say.
type Options struct {
	// IdleConns is how many connections are kept open for the next job.
	IdleConns int
	// History is told of each job that applies states. It may be nil.
	History History
}

// New checks all that can be checked without a job. The caller closes the controller, and then the site.
func New(ctx context.Context, s *site.Site, options Options) (*Controller, error) {
	c := &Controller{opened: s, options: options, boots: &boots{since: time.Now()}, idle: &connPool{limit: options.IdleConns}}
	c.seen.Dir = s.Config.CachePath("grains")
	c.lastMine.Dir, c.sentMine.Dir = s.Config.CachePath("mine", "last"), s.Config.CachePath("mine", "sent")
	err := s.Config.Decode(&c.settings)
	if err != nil {
		return nil, err
	}
	if s.Config.Opts.Get("ssh_max_procs") != nil && c.settings.MaxProcs < 1 {
		return nil, errors.New("--max-procs (ssh_max_procs) must be at least 1")
	}
	if c.Roster, c.site, err = roster.Read(ctx, s.WithFleet(fleet{site: s}.answer)); err != nil {
		return nil, err
	}
	c.byID = make(map[string]*roster.Host, len(c.Roster.Hosts))
	for _, host := range c.Roster.Hosts {
		c.byID[host.ID] = host
	}
	if c.tops, err = tops.New(c.site); err != nil {
		return nil, err
	}
	if c.pillar, err = pillar.New(c.site); err != nil {
		return nil, err
	}
	c.site = c.site.Withholding("an external pillar", pillar.Dirs(c.pillar))
	c.dialer = c.Roster.NewDialer()
	return c, nil
}

// Close ends the connections that were kept.
func (c *Controller) Close() error {
	c.idle.close()
	return c.dialer.Close()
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
