package gem

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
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
			p.Add("install "+name, func(ctx context.Context) error { return s.install(ctx, name, &p.Changes) }).Reports(s.Name, "Installed")
		}
	}
	return p, nil
}

// install installs one gem. If that fails, it notes the dependencies that gem had installed by then.
func (s Installed) install(ctx context.Context, name string, changes *data.Map) error {
	before, err := s.List(ctx, "")
	if err != nil {
		return err
	}
	if _, err = s.Install(ctx, name); err != nil {
		after, _ := s.List(ctx, "")
		for _, other := range slices.Sorted(maps.Keys(after)) {
			if !slices.Equal(after[other], before[other]) {
				changes.Set(other, "Installed")
			}
		}
	}
	return err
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
