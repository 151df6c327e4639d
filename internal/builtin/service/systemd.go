package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// Systemd is the manager for systemd. Outside a dry run it has systemd read its unit files again whenever they have changed.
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

// unitFilesOf returns the systemd whose unit files a manager uses, be it running or not.
func unitFilesOf(m manager) (Systemd, bool) {
	if u, ok := m.(unbooted); ok {
		return u.systemd, true
	}
	d, ok := m.(Systemd)
	return d, ok
}

// openUnitFiles is openSystemd for what needs only its files.
func openUnitFiles(env *module.Env) (Systemd, error) {
	m, _ := Open(env)
	if d, ok := unitFilesOf(m); ok {
		return d, nil
	}
	return openSystemd(env)
}

// isTemplate reports whether a name is that of a template, such as getty@, with no instance.
func isTemplate(name string) bool {
	unit := unitName(name)
	return strings.HasSuffix(strings.TrimSuffix(unit, path.Ext(unit)), "@")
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
	if isTemplate(name) { // only its instances have a status
		exists, err := d.hasUnit(ctx, name)
		return Status{Exists: exists}, err
	}
	look := func() (map[string]string, error) {
		properties := []string{"LoadState", "ActiveState", "SubState", "InvocationID", "NeedDaemonReload"}
		// systemctl rewrites odd names, and says best what is wrong with a unit that is not loaded.
		if unit, err := d.askBus(unitName(name), properties); err == nil && unit["LoadState"] == "loaded" {
			return unit, nil
		}
		return d.Show(ctx, name, properties...)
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
		Exists:     unit["LoadState"] != "not-found" || active != "inactive" || unread && d.dryRun,
		Running:    active == "active" || active == "reloading" || active == "refreshing",
		Starting:   active == "activating",
		Idle:       active == "active" && (unit["SubState"] == "exited" || path.Ext(unitName(name)) != ".service"),
		Invocation: unit["InvocationID"],
	}, err
}

func (d Systemd) hasFile(name string) bool {
	return d.unitFile(unitName(name)) != "" || d.exists(scriptDir+name)
}

// lastLines returns the end of what a unit has logged since then, or "" if the journal cannot tell.
func (d Systemd) lastLines(ctx context.Context, name string, since time.Time) string {
	out, _ := d.output(ctx, "journalctl", "--unit="+unitName(name), fmt.Sprintf("--since=@%d", since.Unix()), "--lines=15", "--output=cat", "--quiet", "--no-pager")
	return strings.TrimSpace(out)
}

// ReloadUnits has systemd read its unit files again.
func (d Systemd) ReloadUnits(ctx context.Context) error {
	return d.run(ctx, "systemctl", "daemon-reload")
}

// Do implements manager.
func (d Systemd) Do(ctx context.Context, action Action, name string, o Options) error {
	if err := d.unmask(ctx, action, name, o); err != nil {
		return err
	}
	if _, err := d.Status(ctx, name, ""); err != nil {
		return err
	}
	if action == disable {
		return d.disable(ctx, unitName(name), o)
	}
	argv := []string{"systemctl", string(action), unitName(name)}
	if o.NoBlock {
		argv = append(argv, "--no-block")
	}
	return d.run(ctx, argv...)
}

// masksToLift returns, for each mask that the options lift, whether it is the one that holds until reboot.
func (d Systemd) masksToLift(name string, o Options) []bool {
	return slices.DeleteFunc([]bool{false, true}, func(runtime bool) bool {
		return runtime && !o.UnmaskRuntime || !runtime && !o.Unmask || !d.Masked(name, runtime)
	})
}

func (d Systemd) unmask(ctx context.Context, action Action, name string, o Options) error {
	if action == stop || action == disable {
		return nil
	}
	for _, runtime := range d.masksToLift(name, o) {
		if err := d.SetMask(ctx, name, runtime, false); err != nil {
			return err
		}
	}
	return nil
}

// Masked reports whether a unit has a lasting mask, or with runtime one that holds until reboot.
func (d Systemd) Masked(name string, runtime bool) bool {
	dir := "/etc"
	if runtime {
		dir = "/run"
	}
	target, _ := os.Readlink(d.root + dir + "/systemd/system/" + unitName(name))
	return target == os.DevNull
}

// SetMask masks or unmasks a unit.
func (d Systemd) SetMask(ctx context.Context, name string, runtime, masked bool) error {
	if err := saveMask(ctx, name, runtime); err != nil {
		return err
	}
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
