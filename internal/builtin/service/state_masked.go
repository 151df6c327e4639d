package service

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("service.masked", Masked{}, state.Undoable)
	state.Register("service.unmasked", Unmasked{}, state.Undoable)
}

type mask struct {
	Name    string `arg:"name,required"` // The systemd unit.
	Runtime bool   `arg:"runtime"`       // Mean a mask that holds only until reboot.
}

// Validate implements [state.Validator].
func (s mask) Validate() error { return checkName(s.Name) }

func (s mask) plan(env *module.Env, masked bool) (*state.Plan, error) {
	p := new(state.Plan)
	d, err := openUnitFiles(env)
	if err == nil && d.Masked(s.Name, s.Runtime) != masked {
		s.addStep(p, d, masked)
	}
	return p, err
}

func (s mask) addStep(p *state.Plan, d Systemd, masked bool) {
	verb, key := "unmask", "masked"
	if masked {
		verb = "mask"
	}
	if s.Runtime {
		key = "runtime masked"
	}
	p.Add(verb+" "+s.Name, func(ctx context.Context) error {
		err := d.SetMask(ctx, s.Name, s.Runtime, masked)
		if err == nil && d.Masked(s.Name, s.Runtime) != masked {
			err = errors.New("systemctl succeeded, but had no effect")
		}
		return err
	}).Reports(key, data.NewMap("old", !masked, "new", masked))
}

// Masked keeps a systemd unit from being started at all.
type Masked struct{ mask }

// Plan implements [state.State].
func (s Masked) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, true)
}

// Unmasked lets a masked systemd unit be started again.
type Unmasked struct{ mask }

// Plan implements [state.State].
func (s Unmasked) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, false)
}
