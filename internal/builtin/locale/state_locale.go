package locale

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("locale.present", Present{})
	state.Register("locale.system", System{})
}

// Present generates a locale.
type Present struct {
	Name Name `arg:"name,required"` // The locale, such as en_US.UTF-8, and perhaps its character map.
}

// Edits implements [state.Editor].
func (Present) Edits(env *module.Env) []string { return []string{generatedList(env)} }

// Plan implements [state.State].
func (s Present) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p, err := s.Name.PlanGenerate(ctx, env)
	if err != nil {
		return state.Postpone(env, err)
	}
	return p, nil
}

// System sets the host's default locale.
type System struct {
	Name Name `arg:"name,required"` // The locale, such as en_US.UTF-8.
}

// Edits implements [state.Editor].
func (System) Edits(env *module.Env) []string {
	path, _ := settings(env)
	return []string{path}
}

// Plan implements [state.State].
func (s System) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.Name.PlanDefault(env)
}
