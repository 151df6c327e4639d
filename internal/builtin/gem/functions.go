package gem

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("gem.list", module.ReadsHost, listArgs{}, list)
	module.Register("gem.install", module.ChangesHost, installArgs{}, install)
	module.Register("gem.uninstall", module.ChangesHost, uninstallArgs{}, uninstall)
}

type listArgs struct {
	Prefix string `arg:"prefix"` // Only the gems whose names start with this.
	gem
}

// list returns the versions of each installed gem.
func list(ctx context.Context, _ *module.Env, a listArgs) (map[string][]string, error) {
	return a.List(ctx, a.Prefix)
}

type installArgs struct {
	Names string `arg:"gems,required"` // The gems, with spaces between.
	installation
}

// install installs gems, and returns what gem printed.
func install(ctx context.Context, _ *module.Env, a installArgs) (string, error) {
	return a.Install(ctx, a.Names)
}

type uninstallArgs struct {
	Names string `arg:"gems,required"` // The gems, with spaces between.
	gem
}

// uninstall removes gems, and returns what gem printed.
func uninstall(ctx context.Context, _ *module.Env, a uninstallArgs) (string, error) {
	return a.Uninstall(ctx, a.Names)
}
