package docker

import (
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("docker_volume.present", Volume{})
	state.Register("docker_volume.absent", NoVolume{})
}

// Volume creates a volume. It fails if the volume exists with other options, since changing them would lose its data.
type Volume struct {
	Name    string  `arg:"name,required"` // The volume.
	Driver  string  `arg:"driver"`        // Its driver.
	Options options `arg:"driver_opts"`   // The driver's options.
	Force   bool    `arg:"force"`         // Replace a volume that has another driver, which loses its data.
}

// Plan implements [state.State].
func (s Volume) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, defaultTimeout, volumes, s.Name)
	p := new(state.Plan)
	switch driver := have.Text("Driver"); {
	case err != nil:
		return state.Postpone(env, err)
	case have == nil:
	case s.Driver != "" && s.Driver != driver && s.Driver+":latest" != driver: // a plug-in's name has a tag
		if !s.Force {
			return nil, fmt.Errorf("the volume %s has the driver %s; force: True would replace it, and lose its data", s.Name, driver)
		}
		addVolumeRemoval(p, e, s.Name)
	default:
		facts := pairFacts(have.Get("Options"))
		for key, value := range s.Options {
			if driver == "local" && !slices.Contains(facts, key+"="+value) { // other drivers need not report theirs
				return state.PendingIf(env.EarlierPending, fmt.Errorf("the volume %s exists with other driver_opts, which only removing it can change", s.Name))
			}
		}
		return p, nil
	}
	p.Add("create the volume "+s.Name, func(ctx context.Context) error {
		created, err := e.call(ctx, "POST /volumes/create", nil, data.NewMap("Name", s.Name, "Driver", s.Driver, "DriverOpts", s.Options))
		if err == nil {
			p.Changes.Set("created", created)
		}
		return err
	}).Predicts("created", data.NewMap("Name", s.Name))
	return p, nil
}

// NoVolume removes a volume with its data. It fails if a container uses the volume.
type NoVolume struct {
	Name string `arg:"name,required"` // The volume.

	_ struct{} `inert:"driver"`
}

// Plan implements [state.State].
func (s NoVolume) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, defaultTimeout, volumes, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if have != nil {
		addVolumeRemoval(p, e, s.Name)
	}
	return p, nil
}

func addVolumeRemoval(p *state.Plan, e *engine, name string) {
	p.Add("remove the volume "+name, func(ctx context.Context) error { return e.do(ctx, "DELETE /volumes/"+name, nil, nil) }).Reports("removed", true)
}
