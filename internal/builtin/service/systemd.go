package service

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// Systemd is the Manager for systemd. Outside a dry run it has systemd read its unit files again whenever they have changed.
type Systemd struct {
	system
	dryRun bool
}

// openSystemd is [Open] for what only systemd can do.
func openSystemd(env *module.Env) (Systemd, error) {
	m, err := Open(env)
	d, ok := m.(Systemd)
	if err == nil && !ok {
		err = errors.New("this needs systemd, which is not running on the host")
	}
	return d, err
}

func unitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

// Show returns some of a unit's properties, or with none named all.
func (d Systemd) Show(ctx context.Context, name string, properties ...string) (map[string]string, error) {
	argv := []string{"systemctl", "show", unitName(name)}
	if len(properties) > 0 {
		argv = append(argv, "--property="+strings.Join(properties, ","))
	}
	out, err := d.output(ctx, argv...)
	values := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		if key, value, ok := strings.Cut(line, "="); ok {
			values[key] = value
		}
	}
	return values, err
}

// Status implements manager.
func (d Systemd) Status(ctx context.Context, name, _ string) (Status, error) {
	look := func() (map[string]string, error) {
		return d.Show(ctx, name, "LoadState", "ActiveState", "NeedDaemonReload")
	}
	unit, err := look()
	unread := unit["LoadState"] == "not-found" && d.hasFile(name)
	if err == nil && !d.dryRun && (unread || unit["NeedDaemonReload"] == "yes") {
		if err = d.ReloadUnits(ctx); err == nil {
			unit, err = look()
		}
	}
	active := unit["ActiveState"]
	return Status{
		Exists:   unit["LoadState"] != "not-found" || active != "inactive" || unread && d.dryRun,
		Running:  active == "active" || active == "reloading" || active == "refreshing",
		Starting: active == "activating",
	}, err
}

func (d Systemd) hasFile(name string) bool {
	unit := unitName(name)
	return slices.ContainsFunc([]string{"/etc/systemd/system/" + unit, "/lib/systemd/system/" + unit, scriptFolder + name}, d.exists)
}

// ReloadUnits has systemd read its unit files again.
func (d Systemd) ReloadUnits(ctx context.Context) error {
	return d.run(ctx, "systemctl", "daemon-reload")
}

// plainlyEnabled reports whether a lasting link wants a unit by its own name, and nothing masks it.
func (d Systemd) plainlyEnabled(unit string) bool {
	isUnit := func(info os.FileInfo) bool { return info.Mode().IsRegular() && info.Size() > 0 }
	for _, folder := range []string{"/etc/systemd/system/", "/run/systemd/system/"} {
		if info, err := os.Lstat(d.root + folder + unit); err == nil && !isUnit(info) {
			return false
		}
	}
	return slices.ContainsFunc(d.glob("/etc/systemd/system/*.wants"), func(folder string) bool {
		target, err := os.Readlink(folder + "/" + unit)
		if err != nil || !path.IsAbs(target) || path.Base(target) != unit {
			return false
		}
		info, err := os.Lstat(d.root + target)
		return err == nil && isUnit(info)
	})
}

// Boot implements manager. Unless the links leave no doubt it asks is-enabled, since what show prints may be older than they.
func (d Systemd) Boot(ctx context.Context, name string) (Boot, error) {
	if d.plainlyEnabled(unitName(name)) {
		return bootEnabled, nil
	}
	yes, answer, err := d.isEnabled(ctx, unitName(name))
	if answer == "alias" {
		var unit map[string]string
		if unit, err = d.Show(ctx, name, "Id"); err == nil {
			yes, answer, err = d.isEnabled(ctx, unit["Id"])
		}
	}
	switch {
	case !yes:
		return bootDisabled, err
	case slices.Contains([]string{"static", "indirect", "generated", "transient"}, answer):
		return static, err
	}
	return bootEnabled, err
}

// isEnabled returns the verdict of is-enabled and the word that it prints. Its
// exit status is the same for "disabled" as for a systemd that does not answer.
func (d Systemd) isEnabled(ctx context.Context, unit string) (yes bool, answer string, err error) {
	out, err := d.output(ctx, "systemctl", "is-enabled", unit)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		noFile := strings.Contains(exit.Stderr, "unit file state") && strings.Contains(exit.Stderr, "No such file")
		if answer = strings.TrimSpace(exit.Stdout); answer != "" || noFile {
			return false, answer, nil
		}
	}
	return err == nil, strings.TrimSpace(out), err
}

// Do implements manager.
func (d Systemd) Do(ctx context.Context, action Action, name string, o Options) error {
	for runtime, lift := range map[bool]bool{false: o.Unmask, true: o.UnmaskRuntime} {
		if lift && action != stop && action != disable && d.Masked(name, runtime) {
			if err := d.SetMask(ctx, name, runtime, false); err != nil {
				return err
			}
		}
	}
	if _, err := d.Status(ctx, name, ""); err != nil {
		return err
	}
	argv := []string{"systemctl", string(action), unitName(name)}
	if o.NoBlock {
		argv = append(argv, "--no-block")
	}
	return d.run(ctx, argv...)
}

// Masked reports whether a unit has a lasting mask, or with runtime one that holds until reboot.
func (d Systemd) Masked(name string, runtime bool) bool {
	folder := "/etc"
	if runtime {
		folder = "/run"
	}
	target, _ := os.Readlink(d.root + folder + "/systemd/system/" + unitName(name))
	return target == os.DevNull
}

// SetMask masks or unmasks a unit.
func (d Systemd) SetMask(ctx context.Context, name string, runtime, masked bool) error {
	argv := []string{"systemctl", "unmask", unitName(name)}
	if masked {
		argv[1] = "mask"
	}
	if runtime {
		argv = append(argv, "--runtime")
	}
	return d.run(ctx, argv...)
}

// List implements manager.
func (d Systemd) List(ctx context.Context) ([]string, error) { return d.list(ctx, "list-unit-files") }

func (d Systemd) list(ctx context.Context, query ...string) ([]string, error) {
	out, err := d.output(ctx, append([]string{"systemctl", "--full", "--plain", "--no-legend", "--no-pager"}, query...)...)
	if exit := shell.Exited(err, 1); exit != nil && exit.Stderr == "" {
		return nil, nil // nothing matches
	}
	var names []string
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 1 {
			names = append(names, strings.TrimSuffix(fields[0], ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}
