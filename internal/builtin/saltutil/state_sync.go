package saltutil

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("saltutil.sync_all", Sync{kinds: kinds})
	for _, kind := range named {
		state.Register("saltutil.sync_"+kind, Sync{kinds: []string{kind}})
	}
}

// Sync copies custom modules to extension_modules. They count at once in xssh, synced or not.
type Sync struct {
	Name string `arg:"name,required"` // Any label.
	options
	kinds []string
}

// Edits implements [state.Editor].
func (Sync) Edits(env *module.Env) []string {
	dir, _ := copiesDir(env) // Plan reports the error
	return []string{dir}
}

// Plan implements [state.State].
func (s Sync) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	for _, kind := range s.kinds {
		if _, err := s.plan(ctx, env, p, kind); err != nil {
			return nil, err
		}
	}
	return p, nil
}
