package npm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("npm.installed", Installed{})
	state.Register("npm.removed", Removed{})
}

// Installed installs Node packages.
type Installed struct {
	Name string   `arg:"name,required"` // The package, perhaps with @ and a version, range or tag, unless pkgs is given.
	Pkgs []string `arg:"pkgs"`          // Several packages.
	npm
	ForceReinstall bool `arg:"force_reinstall"` // Install again on every run.
}

func (s Installed) specs() []string {
	if len(s.Pkgs) > 0 {
		return s.Pkgs
	}
	return []string{s.Name}
}

// Validate implements [state.Validator].
func (s Installed) Validate() error { return check(s.specs()...) }

// Plan implements [state.State].
func (s Installed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	missing, err := s.Missing(ctx, s.specs())
	if err != nil {
		return state.Postpone(env, err)
	}
	converges := slices.ContainsFunc(missing, s.recognizable)
	if s.ForceReinstall {
		missing = s.specs()
	}
	shown, _ := git.CutLogins(missing)
	p := new(state.Plan)
	if len(missing) > 0 {
		step := p.Add("install "+strings.Join(shown, ", "), func(ctx context.Context) error {
			return s.Install(ctx, missing...)
		}).Reports("old", []string{}).Reports("new", shown)
		if !converges {
			step.Always()
		}
	}
	return p, nil
}

// Removed removes a Node package.
type Removed struct {
	Name string `arg:"name,required"` // The package; with @ and a version or range, it goes only if it matches.
	npm
}

// Validate implements [state.Validator].
func (s Removed) Validate() error {
	if strings.Contains(s.Name, ":") || strings.IndexAny(s.Name, "./") == 0 {
		return errors.New("give the package to remove by its name, not by a URL or path")
	}
	return check(s.Name)
}

// Plan implements [state.State].
func (s Removed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	missing, err := s.Missing(ctx, []string{s.Name})
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if len(missing) == 0 {
		p.Add("remove "+s.Name, func(ctx context.Context) error { return s.Uninstall(ctx, s.Name) }).Reports(s.Name, "Removed")
	}
	return p, nil
}
