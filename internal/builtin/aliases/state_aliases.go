package aliases

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("alias.present", Present{})
	state.Register("alias.absent", Absent{})
}

// Present keeps a mail alias.
type Present struct {
	Name    string   `arg:"name,required"`   // The alias.
	Targets []string `arg:"target,required"` // Where its mail goes: one address, or several.
}

// Precheck implements [state.Prechecker].
func (s Present) Precheck() error { return check(s.Name, s.Targets) }

// Edits implements [state.Editor].
func (Present) Edits(env *module.Env) []string { return []string{file(env)} }

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return plan(env, s.Name, s.Targets)
}

// Absent removes a mail alias.
type Absent struct {
	Name string `arg:"name,required"` // The alias.
}

// Edits implements [state.Editor].
func (Absent) Edits(env *module.Env) []string { return []string{file(env)} }

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return plan(env, s.Name, nil)
}
