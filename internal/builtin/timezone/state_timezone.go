package timezone

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("timezone.system", System{UTC: true}) }

// System sets the host's time zone.
type System struct {
	Name zone `arg:"name,required"` // The time zone, such as Europe/Paris.
	UTC  bool `arg:"utc"`           // Keep the hardware clock in UTC; false leaves it as it is.
}

// Edits implements [state.Editor].
func (System) Edits(env *module.Env) []string { return edited(env) }

// Plan implements [state.State].
func (s System) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	inUse, err := s.Name.InUse(env)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if !inUse {
		if err := s.Name.planUse(env, p); err != nil {
			return nil, err
		}
	}
	local, err := clockIsLocal(env)
	if s.UTC && local {
		p.Add("keep the hardware clock in UTC", func(ctx context.Context) error {
			return setClockMode(ctx, env, false)
		}).Reports("utc", true)
	}
	return p, err
}
