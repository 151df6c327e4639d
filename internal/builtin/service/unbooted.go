package service

import (
	"context"
	"errors"
	"slices"
)

// unbooted is the manager where systemd is installed but not running, as in a chroot or an image
// that is being built. systemctl can enable units there, but only a script can start a service.
type unbooted struct {
	scripts sysV
	systemd Systemd
}

func (u unbooted) Status(ctx context.Context, name, sig string) (Status, error) {
	status, err := u.scripts.Status(ctx, name, sig)
	if err == nil && !status.Exists {
		status.Exists, err = u.systemd.hasUnit(ctx, name)
	}
	return status, err
}

func (u unbooted) isUnit(name string) bool {
	return u.systemd.unitFile(unitName(name)) != "" || !u.scripts.isScript(name)
}

func (u unbooted) Boot(ctx context.Context, name string, o Options) (Boot, error) {
	if u.isUnit(name) {
		return u.systemd.Boot(ctx, name, o)
	}
	return u.scripts.Boot(ctx, name, o)
}

func (u unbooted) Do(ctx context.Context, action Action, name string, o Options) error {
	if err := u.systemd.unmask(ctx, action, name, o); err != nil {
		return err
	}
	switch {
	case action == disable && u.isUnit(name):
		return u.systemd.disable(ctx, unitName(name), o)
	case action == enable && u.isUnit(name):
		return u.systemd.run(ctx, "systemctl", string(action), unitName(name))
	case u.scripts.isScript(name):
		return u.scripts.Do(ctx, action, name, o)
	}
	return errors.New("systemd is not running, and the service has no script in " + scriptDir)
}

func (u unbooted) List(ctx context.Context) ([]string, error) {
	units, err := u.systemd.List(ctx)
	if err != nil {
		return nil, err
	}
	names, err := u.scripts.List(ctx)
	return slices.Compact(slices.Sorted(slices.Values(append(names, units...)))), err
}
