// Package aliases holds the alias states, which edit the mail aliases file.
package aliases

import (
	"context"

	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/aliases"
	"github.com/xssh/xssh/internal/state"
	"github.com/xssh/xssh/internal/textdiff"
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

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return plan(env, s.Name, s.Targets)
}

// Absent removes a mail alias.
type Absent struct {
	Name string `arg:"name,required"` // The alias.
}

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return plan(env, s.Name, nil)
}

func plan(env *module.Env, alias string, targets []string) (*state.Plan, error) {
	file, err := aliases.Read(env)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	after, err := file.With(alias, targets...)
	if err != nil || after == file.Text {
		return p, err
	}
	p.Add("edit "+file.Path, func(ctx context.Context) (err error) {
		p.Warnings, err = file.Replace(ctx, after)
		return err
	}).Reports("alias", alias).Predicts("diff", textdiff.Unified(file.Text, after))
	return p, nil
}
