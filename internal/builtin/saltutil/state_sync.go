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

// Plan implements [state.State].
func (s Sync) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	for _, kind := range s.kinds {
		sync, err := prepare(ctx, env, kind, s.options)
		if err != nil {
			return nil, err
		}
		if len(sync.Names)+len(sync.Gone) == 0 {
			continue
		}
		step := p.Add("sync the "+kind, func(context.Context) error { return sync.Apply() })
		if len(sync.Names) > 0 {
			step.Reports(kind, sync.Names)
		}
		if len(sync.Gone) > 0 {
			step.Reports("removed_"+kind, sync.Gone)
		}
	}
	return p, nil
}
