// Package state holds the state.* functions that need neither the compiler nor the engine.
package state

import (
	"cmp"
	"context"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("state.sls_exists", module.Pure, existsArgs{}, slsExists, module.NoPillar)
}

type existsArgs struct {
	Mods    arg.Words `arg:"mods,required"`   // SLS names or globs.
	Saltenv string    `arg:"saltenv,keyword"` // The environment to look in.

	_ struct{} `inert:"test queue pillar pillarenv"`
}

// slsExists reports whether the tree has all the named SLS. One that does not render still exists, so that including it fails.
func slsExists(ctx context.Context, env *module.Env, a existsArgs) (bool, error) {
	saltenv := cmp.Or(a.Saltenv, env.Saltenv, "base")
	for _, name := range a.Mods {
		if found, err := fileserver.HasSLS(ctx, env.Files, saltenv, name); !found {
			return false, err
		}
	}
	return true, nil
}
