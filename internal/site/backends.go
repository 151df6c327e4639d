package site

import (
	"cmp"
	"context"

	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/site/roots"
)

// openBackends fetches the git remotes, and has Files search the back ends that the config lists.
func (s *Site) openBackends(ctx context.Context, options Options) (err error) {
	if s.Git, err = gitfs.Read(s.Config, s.Log); err != nil {
		return err
	}
	s.Secrets.Add(s.Git.Secrets()...)
	if opts := gitfs.WithoutLogins(s.Config.Opts); opts != s.Config.Opts {
		cfg := *s.Config
		s.Config, cfg.Opts = &cfg, opts
	}
	if options.Beside != nil {
		s.Git.ShareFetches(options.Beside.Git)
	}
	if err := s.Git.Open(ctx, gitfs.Options{Offline: options.Offline, Saltenv: cmp.Or(options.Saltenv, s.envs.Saltenv)}); err != nil {
		return s.Secrets.HideInError(err)
	}
	var backends []roots.Backend
	for _, name := range s.Config.Backends() {
		backends = append(backends, map[string]roots.Backend{config.Roots: s.Files.Listed(), config.Gitfs: s.Git}[name])
	}
	s.Files = s.Files.Serving(backends...)
	return nil
}
