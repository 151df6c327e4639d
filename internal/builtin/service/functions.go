package service

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("service.available", module.ReadsHost, questionArgs{}, available)
	module.Register("service.missing", module.ReadsHost, questionArgs{}, missing)
	module.Register("service.enabled", module.ReadsHost, questionArgs{}, enabled, module.Harmless)
	module.Register("service.disabled", module.ReadsHost, questionArgs{}, disabled)
	module.Register("service.status", module.ReadsHost, statusArgs{}, status)
	module.Register("service.show", module.ReadsHost, questionArgs{}, show)
	module.Register("service.masked", module.ReadsHost, maskArgs{}, masked, module.Harmless)
	module.Register("service.get_all", module.ReadsHost, struct{}{}, listAll)
	module.Register("service.get_running", module.ReadsHost, struct{}{}, listRunning)
	module.Register("service.get_enabled", module.ReadsHost, struct{}{}, listEnabled)
	module.Register("service.get_disabled", module.ReadsHost, struct{}{}, listDisabled)
	module.Register("service.start", module.ChangesHost, actionArgs{action: start}, act)
	module.Register("service.stop", module.ChangesHost, actionArgs{action: stop}, act)
	module.Register("service.restart", module.ChangesHost, actionArgs{action: restart}, act)
	module.Register("service.reload", module.ChangesHost, actionArgs{action: reload}, act)
	module.Register("service.force_reload", module.ChangesHost, actionArgs{action: forceReload}, act)
	module.Register("service.enable", module.ChangesHost, actionArgs{action: enable}, act).
		ByPosition("name", "no_block", "unmask", "unmask_runtime", "root")
	module.Register("service.disable", module.ChangesHost, actionArgs{action: disable}, act).ByPosition("name", "no_block", "root")
	module.Register("service.mask", module.ChangesHost, maskArgs{mask: true}, setMask)
	module.Register("service.unmask", module.ChangesHost, maskArgs{}, setMask)
	module.Register("service.systemctl_reload", module.ChangesHost, struct{}{}, reloadUnits)
}

type questionArgs struct {
	Name string `arg:"name,required"` // The service.

	_ struct{} `unsupported:"root"`
}

// open returns a manager that only looks.
func (a questionArgs) open(env *module.Env) (manager, error) {
	looking := *env
	looking.Test = true
	m, err := Open(&looking)
	return m, errors.Join(err, checkName(a.Name))
}

// available reports whether the host has a service.
func available(ctx context.Context, env *module.Env, a questionArgs) (bool, error) {
	m, err := a.open(env)
	if err != nil {
		return false, err
	}
	status, err := m.Status(ctx, a.Name, "")
	return status.Exists, err
}

// missing reports whether the host lacks a service.
func missing(ctx context.Context, env *module.Env, a questionArgs) (bool, error) {
	exists, err := available(ctx, env, a)
	return !exists, err
}

// enabled reports whether a service starts with the machine.
func enabled(ctx context.Context, env *module.Env, a questionArgs) (bool, error) {
	m, err := a.open(env)
	if err != nil {
		return false, err
	}
	boot, err := m.Boot(ctx, a.Name, Options{})
	return boot.starts(), err
}

// disabled reports whether a service does not start with the machine.
func disabled(ctx context.Context, env *module.Env, a questionArgs) (bool, error) {
	starts, err := enabled(ctx, env, a)
	return !starts, err
}

type statusArgs struct {
	questionArgs
	Sig string `arg:"sig"` // Without systemd: look for a process that matches this instead.
}

// status reports whether a service is running; for a name with wildcards, in a map of all that match.
func status(ctx context.Context, env *module.Env, a statusArgs) (any, error) {
	m, err := a.open(env)
	if err != nil {
		return nil, err
	}
	if !glob.IsPattern(a.Name) {
		status, err := m.Status(ctx, a.Name, a.Sig)
		return status.Running, err
	}
	names, err := m.List(ctx)
	if err != nil {
		return nil, err
	}
	running := map[string]bool{}
	for _, name := range names {
		if !glob.Match(a.Name, name) {
			continue
		}
		status, err := m.Status(ctx, name, a.Sig)
		if err != nil {
			return nil, err
		}
		running[name] = status.Running
	}
	return running, nil
}

// show returns the properties of a systemd unit.
func show(ctx context.Context, env *module.Env, a questionArgs) (map[string]string, error) {
	d, err := openSystemd(env)
	if err = errors.Join(err, checkName(a.Name)); err != nil {
		return nil, err
	}
	return d.Show(ctx, a.Name)
}

// listWhere asks systemd the query, and any other init system about each service.
func listWhere(ctx context.Context, env *module.Env, keep func(manager, string) (bool, error), query ...string) ([]string, error) {
	m, err := Open(env)
	if err != nil {
		return nil, err
	}
	if d, ok := m.(Systemd); ok {
		return d.list(ctx, query...)
	}
	names, err := m.List(ctx)
	if err != nil {
		return nil, err
	}
	var kept []string
	for _, name := range names {
		if ok, err := keep(m, name); err != nil {
			return nil, err
		} else if ok {
			kept = append(kept, name)
		}
	}
	return kept, nil
}

// listAll returns the names of all services.
func listAll(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	return listWhere(ctx, env, func(manager, string) (bool, error) { return true, nil }, "list-unit-files")
}

// listRunning returns the names of the running services.
func listRunning(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	return listWhere(ctx, env, func(m manager, name string) (bool, error) {
		status, err := m.Status(ctx, name, "")
		return status.Running, err
	}, "list-units", "--state=running")
}

func bootsAs(ctx context.Context, want Boot) func(manager, string) (bool, error) {
	return func(m manager, name string) (bool, error) {
		boot, err := m.Boot(ctx, name, Options{})
		return boot == want || boot == bootLeftover && want == bootDisabled, err
	}
}

// listEnabled returns the names of the services that start with the machine.
func listEnabled(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	return listWhere(ctx, env, bootsAs(ctx, bootEnabled), "list-unit-files", "--state=enabled")
}

// listDisabled returns the names of the services that could be enabled.
func listDisabled(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	return listWhere(ctx, env, bootsAs(ctx, bootDisabled), "list-unit-files", "--state=disabled")
}

type actionArgs struct {
	Name string `arg:"name,required"` // The service.
	Options
	action Action
}

// act does to a service what the function's name says.
//
//manual:idle service.start service.restart service.reload service.force_reload: runlevels
//manual:idle service.stop: unmask unmask_runtime runlevels
//manual:idle service.enable: no_block
//manual:idle service.disable: no_block unmask unmask_runtime
func act(ctx context.Context, env *module.Env, a actionArgs) (bool, error) {
	m, err := Open(env)
	if err = errors.Join(err, checkName(a.Name)); err != nil {
		return false, err
	}
	return true, do(ctx, m, a.action, a.Name, "", a.Options)
}

type maskArgs struct {
	questionArgs
	Runtime bool `arg:"runtime"` // Mean a mask that holds only until reboot.
	mask    bool
}

// masked reports whether a systemd unit is masked.
func masked(_ context.Context, env *module.Env, a maskArgs) (bool, error) {
	d, err := openUnitFiles(env)
	return d.Masked(a.Name, a.Runtime), err
}

// setMask masks a systemd unit, or as service.unmask lifts the mask.
func setMask(ctx context.Context, env *module.Env, a maskArgs) (bool, error) {
	d, err := openUnitFiles(env)
	if err = errors.Join(err, checkName(a.Name)); err != nil {
		return false, err
	}
	return true, d.SetMask(ctx, a.Name, a.Runtime, a.mask)
}

// reloadUnits has systemd read its unit files again.
func reloadUnits(ctx context.Context, env *module.Env, _ struct{}) (bool, error) {
	d, err := openSystemd(env)
	if err != nil {
		return false, err
	}
	return true, d.ReloadUnits(ctx)
}
