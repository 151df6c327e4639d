package pip

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("pip.version", module.ReadsHost, Pip{}, pipVersion).ByPosition("bin_env", "cwd", "user")
	module.Register("pip.freeze", module.ReadsHost, Pip{}, Freeze)
	module.Register("pip.list", module.ReadsHost, listArgs{}, list)
	module.Register("pip.is_installed", module.ReadsHost, installedArgs{}, isInstalled)
	module.Register("pip.list_upgrades", module.ReadsHost, Pip{}, listUpgrades)
	module.Register("pip.install", module.ChangesHost, installArgs{}, install).ByPosition("pkgs", "requirements", "bin_env")
	module.Register("pip.uninstall", module.ChangesHost, removal{}, uninstall).
		ByPosition("pkgs", "requirements", "bin_env", "log", "proxy", "timeout", "user", "cwd")
}

// pipVersion returns pip's version.
//
//manual:idle proxy timeout log
func pipVersion(ctx context.Context, _ *module.Env, p Pip) (string, error) {
	printed, err := p.run(ctx, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(printed, "pip "), " ")
	return number, err
}

// Freeze returns what is installed, as lines of a requirements file.
//
//manual:idle proxy timeout log
func Freeze(ctx context.Context, _ *module.Env, p Pip) ([]string, error) {
	printed, err := p.run(ctx, "freeze", "--all")
	return strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' }), err
}

type listArgs struct {
	Prefix string `arg:"prefix"` // Only the packages whose names start with this.
	Pip
}

// list returns the version of each installed package.
//
//manual:idle proxy timeout log
func list(ctx context.Context, _ *module.Env, a listArgs) (map[string]string, error) {
	installed, err := a.List(ctx)
	versions := map[string]string{}
	for name, item := range installed {
		if strings.HasPrefix(name, normalize(a.Prefix)) {
			versions[item.Name] = item.Version
		}
	}
	return versions, err
}

type installedArgs struct {
	Name string `arg:"pkgname,required"` // The package.
	Pip
}

// isInstalled reports whether a package is installed.
//
//manual:idle proxy timeout log
func isInstalled(ctx context.Context, _ *module.Env, a installedArgs) (bool, error) {
	installed, err := a.List(ctx)
	_, ok := installed[normalize(a.Name)]
	return ok, err
}

// listUpgrades returns the newest version of each package that has a newer one.
//
//manual:idle log
func listUpgrades(ctx context.Context, _ *module.Env, p Pip) (map[string]string, error) {
	p.Log = "" // that one is for changes
	printed, err := p.askingIndex(nil, func(logOption string) (string, error) {
		return p.run(ctx, "list", "--format=json", "--outdated", logOption)
	})
	if err != nil {
		return nil, err
	}
	outdated, err := parseList(printed)
	newest := map[string]string{}
	for _, item := range outdated {
		newest[item.Name] = item.Latest
	}
	return newest, err
}

// removal is packages to remove.
type removal struct {
	Names        arg.Words `arg:"pkgs"`         // The packages.
	Requirements arg.Words `arg:"requirements"` // Files that list more of them.
	Pip
}

// uninstall removes Python packages.
func uninstall(ctx context.Context, env *module.Env, r removal) (*data.Map, error) {
	files, err := readRequirements(ctx, env, r.Requirements, r.dir())
	if err = errors.Join(err, shell.CheckOperands("a package", r.Names...)); err != nil {
		return nil, err
	}
	printed, err := r.runWith(ctx, files, append([]string{"uninstall", "--yes"}, settings("--log=", r.Log)...), r.Names)
	if err != nil {
		return nil, err
	}
	left, err := r.List(ctx)
	for _, name := range r.Names {
		if gone, _ := parseRequirement(name); gone.MetBy(left) {
			err = fmt.Errorf("pip succeeded, but %s is still installed: %s", gone.Name, printed)
		}
	}
	return success(printed), err
}

func success(printed string) *data.Map {
	return data.NewMap("retcode", 0, "stdout", strings.TrimSpace(printed), "stderr", "")
}

type installArgs struct {
	Packages arg.Words `arg:"pkgs"` // The packages: a list, or one text with commas.
	Installation
}

// install installs Python packages.
func install(ctx context.Context, env *module.Env, a installArgs) (*data.Map, error) {
	j, err := a.Prepare(ctx, env, JoinConditions(a.Packages))
	if err != nil || j.Empty() {
		return success(""), err
	}
	outcome, err := j.Run(ctx)
	return success(outcome.Printed), err
}
