package gem

import (
	"context"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("gem.installed", Installed{})
	state.Register("gem.removed", Removed{})
}

// Installed installs a gem.
type Installed struct {
	Name string `arg:"name,required"` // The gem, or the absolute path of its file.
	installation
}

// Validate implements [state.Validator].
func (s Installed) Validate() error { return s.Check(s.Name) }

// Plan implements [state.State].
func (s Installed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	for _, name := range strings.Fields(s.Name) {
		there, err := s.Has(ctx, name, s.Version)
		if err != nil {
			return state.Postpone(env, err)
		}
		if !there {
			p.Add("install "+name, func(ctx context.Context) error {
				_, err := s.Install(ctx, name)
				return err
			}).Reports(s.Name, "Installed")
		}
	}
	return p, nil
}

// Removed removes every version of a gem.
type Removed struct {
	Name string `arg:"name,required"` // The gem.
	gem
}

// Validate implements [state.Validator].
func (s Removed) Validate() error { return checkNames(s.Name) }

// Plan implements [state.State].
func (s Removed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	for name := range strings.FieldsSeq(s.Name) {
		there, err := s.Has(ctx, name, "")
		if err != nil {
			return state.Postpone(env, err)
		}
		if there {
			p.Add("remove "+name, func(ctx context.Context) error {
				_, err := s.Uninstall(ctx, name)
				return err
			}).Reports(s.Name, "Removed")
		}
	}
	return p, nil
}
