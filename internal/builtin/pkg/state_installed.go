package pkg

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkg.installed", Installed{}, state.Uninterruptible, state.FarReaching)
	state.Register("pkg.latest", Latest{}, state.Uninterruptible, state.FarReaching)
}

// Installed keeps packages installed, at the given versions if there are any.
//
//manual:idle dist_upgrade
type Installed struct {
	installation
	AllowUpdates bool          `arg:"allow_updates"` // Accept a version newer than the one given.
	Hold         arg.Opt[bool] `arg:"hold"`          // Whether the packages are held at their versions.
}

// Sources implements [state.Sourcer].
func (s Installed) Sources() []state.Source {
	var sources []state.Source
	for _, w := range s.installation.Sources {
		sources = append(sources, state.Source{URLs: []string{w.Version}})
	}
	return sources
}

// Plan implements [state.State].
func (s Installed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return (&installer{Installed: s, env: env, host: h, wants: s.Wanted(h)}).plan(ctx)
}

// Latest keeps packages installed at the newest version that the package manager would choose. It fails if a package list cannot be fetched.
//
//manual:idle version sources reinstall ignore_epoch verify_ssl dist_upgrade
type Latest struct {
	installation

	_ struct{} `inert:"hold allow_updates"`
}

// Validate implements [state.Validator].
func (s Latest) Validate() error {
	if len(s.Sources) > 0 {
		return errors.New("pkg.latest takes no sources: use pkg.installed")
	}
	return s.installation.Validate()
}

// Plan implements [state.State].
func (s Latest) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	wants := s.Wanted(h)
	for i := range wants {
		wants[i].Version = wantLatest
	}
	s.Reinstall = false
	return (&installer{Installed: Installed{installation: s.installation}, env: env, host: h, wants: wants}).plan(ctx)
}
