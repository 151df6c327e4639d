// Package site holds what all hosts of one run share: the config, the trees,
// the secrets, and the work that is done once.
package site

import (
	"context"
	"errors"
	"log/slog"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/site/saltlib"
	"github.com/xssh/xssh/internal/site/stores"
)

// Site is one Salt directory, as it was when it was opened. Nothing is written into it afterwards, so it is safe for concurrent use.
type Site struct {
	Config      *config.Config
	Files       *roots.Roots
	HostFiles   *roots.Roots // Files less pillar, keys, rosters and config: what a host may ask for
	PillarFiles *roots.Roots
	Git         *gitfs.Remotes
	Secrets     *secret.Set
	Stores      *stores.Stores
	Plugins     *plugin.Host
	Salt        *saltlib.Installation // nil without salt_python
	Log         *slog.Logger
	// Shared holds work that is done once a run, such as an opened reclass inventory.
	Shared *memo.Table

	envs  environments
	fleet func(id string) module.Caller
}

// Options is what the config does not say of a run.
type Options struct {
	// Offline takes what was last fetched.
	Offline bool
	// Saltenv is the environment that the run asks for, if any.
	Saltenv string
	// Beside is a site that the run has already opened. They share their secrets, and a remote or a store that both have is read once.
	Beside *Site
}

// New opens the trees that a config names. What git still has to do for them later ends with ctx.
func New(ctx context.Context, cfg *config.Config, log *slog.Logger, options Options) (*Site, error) {
	secrets, opened := new(secret.Set), (*stores.Stores)(nil)
	if options.Beside != nil {
		secrets, opened = options.Beside.Secrets, options.Beside.Stores
	}
	secretStores, err := stores.Open(ctx, cfg, secrets, log, opened)
	if err != nil {
		return nil, err
	}
	var serving roots.Options
	errs := []error{cfg.Decode(&serving)}
	open := func(key string, options roots.Options) *roots.Roots {
		tree, err := roots.Open(cfg.Opts.Map(key), options)
		if err != nil {
			errs = append(errs, diag.Errorf(cfg.Pos(key), "%s: %w", key, err))
		}
		return tree
	}
	s := &Site{Config: cfg, Secrets: secrets, Stores: secretStores, Log: log, Shared: new(memo.Table)}
	s.PillarFiles = open("pillar_roots", roots.Options{})
	s.Files = open("file_roots", serving)
	var folders plugin.Folders
	if err := errors.Join(append(errs, cfg.Decode(&folders), cfg.Decode(&s.envs))...); err != nil {
		return nil, err
	}
	if err := s.openBackends(ctx, options); err != nil {
		return nil, err
	}
	s.HostFiles = s.withoutPrivateFiles()
	modules, err := plugin.Scan(ctx, s.Files, folders)
	s.Plugins = plugin.ForFleet(modules)
	return s, errors.Join(err, s.openSalt())
}

func (s *Site) openSalt() (err error) {
	var setting struct {
		Python string `arg:"salt_python"`
	}
	if err := s.Config.Decode(&setting); err != nil || setting.Python == "" {
		return err
	}
	if s.Salt, err = saltlib.Open(setting.Python); err != nil {
		return diag.Errorf(s.Config.Pos("salt_python"), "salt_python %w", err)
	}
	s.Plugins.Borrow(s.Salt.Lend(), s.Salt.Python)
	return nil
}

// Env returns a fresh environment for one host, with an empty pillar, whose
// functions all run on the controller.
func (s *Site) Env(target data.Target) *module.Env {
	env := module.NewEnv(target)
	env.Files, env.Secrets, env.Log = s.Files, s.Secrets.For(target.ID), s.Log.With("host", target.ID)
	env.Opts, env.Custom, env.Stores = s.Config.Opts.Copy(), s.Plugins, s.Stores.Call
	s.Stores.ShareConfigSecrets(env.Secrets)
	for key, value := range s.Config.Opts.All() {
		switch value.(type) {
		case *data.Map, *data.List:
			// A template may change what it reads, but few read any of this.
			env.Opts.SetLazy(data.Str(key), func() data.Value { return data.Clone(value) })
		}
	}
	env.Opts.Set("id", target.ID)
	env.Opts.Set("grains", env.Grains)
	env.Opts.Set("saltenv", orNull(target.Saltenv))
	env.Opts.Set("pillarenv", orNull(target.Pillarenv))
	env.Test = data.Truth(env.Opts.Get("test"))
	if s.fleet != nil {
		env.Controller = s.fleet(target.ID)
	}
	return env
}

// ControllerID returns the id that Salt would give this machine as a master.
func (s *Site) ControllerID() string {
	if id := s.Config.Opts.Text("id"); id != "" {
		return id
	}
	type key struct{}
	id, _ := memo.Get(s.Shared, key{}, func() (string, error) {
		facts, err := grains.Collect("") // without a grains file, it cannot fail
		return facts.Text("fqdn") + "_master", err
	})
	return id
}

// Subject returns the host as matchers see it. The options are the site's, which saves copying them for each host.
func (s *Site) Subject(env *module.Env) match.Subject {
	return match.Subject{Target: env.Target, Pillar: env.Pillar, Opts: s.Config.Opts}
}

func orNull(text string) data.Value {
	if text == "" {
		return nil
	}
	return text
}

// WithOpts returns a copy of the site that has further options, such as the names of the roster's groups.
func (s *Site) WithOpts(opts *data.Map) *Site {
	derived, cfg := *s, *s.Config
	derived.Config, cfg.Opts = &cfg, cfg.Opts.Copy()
	cfg.Opts.Update(opts)
	return &derived
}

// WithFleet returns a copy of the site in which fleet answers the module.Fleet functions for the host of an id.
func (s *Site) WithFleet(fleet func(id string) module.Caller) *Site {
	derived := *s
	derived.fleet = fleet
	return &derived
}

// WithFreshPillar returns a copy of the site that has read none of the pillar's files or sources yet.
func (s *Site) WithFreshPillar() *Site {
	derived := *s
	derived.Shared = new(memo.Table)
	derived.PillarFiles, _ = roots.Open(s.Config.Opts.Map("pillar_roots"), roots.Options{}) // New has checked the setting
	return &derived
}

// WithFreshFiles returns a copy of the site that has read none of its states, files or pillar yet.
func (s *Site) WithFreshFiles() *Site {
	derived := s.WithFreshPillar()
	derived.Files = s.Files.Fresh()
	derived.HostFiles = derived.withoutPrivateFiles()
	return derived
}

// Close ends the processes that the site and its copies have started.
func (s *Site) Close() error { return s.Plugins.Close() }
