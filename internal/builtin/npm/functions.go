package npm

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("npm.list", module.ReadsHost, listArgs{}, list)
	module.Register("npm.install", module.ChangesHost, installArgs{}, install)
	module.Register("npm.uninstall", module.ChangesHost, uninstallArgs{}, uninstall)
}

type listArgs struct {
	Package []string `arg:"pkg"` // Only this package.
	npm

	_ struct{} `unsupported:"depth"`
}

// list returns the version of each package that is installed directly.
//
//manual:idle registry
func list(ctx context.Context, _ *module.Env, a listArgs) (map[string]Package, error) {
	return a.List(ctx, a.Package...)
}

type installArgs struct {
	Package  []string `arg:"pkg"`  // The package; without any, what the project depends on.
	Packages []string `arg:"pkgs"` // Several packages.
	npm

	_ struct{} `unsupported:"dry_run" inert:"silent"`
}

// install installs Node packages, and returns all that is then installed.
func install(ctx context.Context, _ *module.Env, a installArgs) (map[string]Package, error) {
	specs := append(a.Package, a.Packages...)
	if len(specs) == 0 && a.Dir == "" {
		return nil, errors.New("name a package or a project's folder")
	}
	if err := a.Install(ctx, specs...); err != nil {
		return nil, err
	}
	return a.List(ctx)
}

type uninstallArgs struct {
	Package string `arg:"pkg,required"` // The package.
	npm
}

// uninstall removes a Node package.
func uninstall(ctx context.Context, env *module.Env, a uninstallArgs) (bool, error) {
	err := a.Uninstall(ctx, a.Package)
	if _, refused := errors.AsType[*shell.ExitError](err); refused {
		return env.AnswerFalse(ctx, err), nil
	}
	return true, err
}
