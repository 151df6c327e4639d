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

// Plan implements [state.State].
func (s System) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	inUse, err := s.Name.InUse()
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if !inUse {
		p.Add("set the time zone to "+string(s.Name), func(ctx context.Context) error {
			return s.Name.Use(ctx, env)
		}).Reports("timezone", string(s.Name))
	}
	local, err := clockIsLocal()
	if s.UTC && local {
		p.Add("keep the hardware clock in UTC", func(ctx context.Context) error {
			return SetClock(ctx, false)
		}).Reports("utc", true)
	}
	return p, err
}
