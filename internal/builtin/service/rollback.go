package service

import (
	"context"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// What a rollback puts back of a service. It is stopped and disabled while its files are still there,
// and enabled and started once the old ones are back. After the name may come a slash, and the sig, the runlevels or "runtime".
const (
	runSetting  = "service"
	bootSetting = "boot setting of"
	maskSetting = "mask of"

	on, off = "on", "off"
)

func init() {
	state.RegisterSetting(runSetting, state.Setting{Read: readRunning, Restore: stopAgain, Resume: startAgain, Volatile: true})
	state.RegisterSetting(bootSetting, state.Setting{Read: readBoot, Restore: disableAgain, Resume: enableAgain})
	state.RegisterSetting(maskSetting, state.Setting{Read: readMask, Restore: restoreMask})
}

func settingName(name, detail string) string {
	if detail == "" {
		return name
	}
	return name + "/" + detail
}

func onOrOff(is bool) string {
	if is {
		return on
	}
	return off
}

// do acts on a service, once what that changes has been saved.
func do(ctx context.Context, m manager, action Action, name, sig string, o Options) error {
	kind, detail := runSetting, sig
	if action == enable || action == disable {
		kind, detail = bootSetting, strings.Join(o.Runlevels, ",")
	}
	if err := state.BeforeSetting(ctx, kind, settingName(name, detail)); err != nil {
		return err
	}
	return m.Do(ctx, action, name, o)
}

func saveMask(ctx context.Context, name string, runtime bool) error {
	if runtime {
		name = settingName(name, "runtime")
	}
	return state.BeforeSetting(ctx, maskSetting, name)
}

func processOf(setting string) process {
	name, sig, _ := strings.Cut(setting, "/")
	return process{unit: unit{Name: name}, Sig: sig}
}

func readRunning(ctx context.Context, env *module.Env, setting string) (string, error) {
	_, status, err := processOf(setting).look(ctx, env)
	// One that is only starting may be crashing over and over, which is not how it was if it ran.
	if status.Starting && !status.Running {
		return "starting", err
	}
	return onOrOff(status.Running), err
}

func stopAgain(ctx context.Context, env *module.Env, setting, was string) error {
	s := processOf(setting)
	m, status, err := s.look(ctx, env)
	if err != nil || was != off || status.stopped() {
		return err
	}
	if err := m.Do(ctx, stop, s.Name, Options{}); err != nil {
		return err
	}
	return s.confirm(ctx, m, stop)
}

func startAgain(ctx context.Context, env *module.Env, setting, was string) (*state.Plan, error) {
	s, p := processOf(setting), new(state.Plan)
	m, status, err := s.look(ctx, env)
	if err != nil || was == off || status.Running {
		return p, err
	}
	if d, ok := m.(Systemd); ok && !env.Test {
		_ = d.run(ctx, "systemctl", "reset-failed", unitName(s.Name)) // or its failures may count against this start
	}
	s.act(p, m, start).Reports(s.Name, true)
	return p, nil
}

func unitOf(setting string) unit {
	name, runlevels, _ := strings.Cut(setting, "/")
	return unit{Name: name, Options: Options{Runlevels: strings.FieldsFunc(runlevels, func(r rune) bool { return r == ',' })}}
}

func readBoot(ctx context.Context, env *module.Env, setting string) (string, error) {
	s := unitOf(setting)
	m, status, err := s.look(ctx, env, "")
	if err != nil || !status.Exists {
		return off, err
	}
	boot, err := m.Boot(ctx, s.Name, s.Options)
	return onOrOff(boot.starts()), err
}

func disableAgain(ctx context.Context, env *module.Env, setting, was string) error {
	if now, err := readBoot(ctx, env, setting); err != nil || was == on || now == off {
		return err
	}
	m, err := Open(env)
	if err != nil {
		return err
	}
	s := unitOf(setting)
	return m.Do(ctx, disable, s.Name, s.Options)
}

func enableAgain(ctx context.Context, env *module.Env, setting, was string) (*state.Plan, error) {
	if was == off {
		return new(state.Plan), nil
	}
	return Enabled{unitOf(setting)}.Plan(ctx, env)
}

func readMask(_ context.Context, env *module.Env, setting string) (string, error) {
	name, _, runtime := strings.Cut(setting, "/")
	d, err := openUnitFiles(env)
	return onOrOff(d.Masked(name, runtime)), err
}

func restoreMask(ctx context.Context, env *module.Env, setting, was string) error {
	name, _, runtime := strings.Cut(setting, "/")
	d, err := openUnitFiles(env)
	if err != nil || onOrOff(d.Masked(name, runtime)) == was {
		return err
	}
	return d.SetMask(ctx, name, runtime, was == on)
}
