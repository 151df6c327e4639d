package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("mount.active", module.ReadsHost, activeArgs{}, active)
	module.Register("mount.is_mounted", module.ReadsHost, pointArgs{}, isMounted, module.Harmless)
	module.Register("mount.fstab", module.ReadsHost, fstab(), listFstab)
	module.Register("mount.swaps", module.ReadsHost, struct{}{}, listSwaps)
	module.Register("mount.set_fstab", module.ChangesHost, setArgs{Table: fstab()}, setFstab)
	module.Register("mount.rm_fstab", module.ChangesHost, removeArgs{Table: fstab()}, removeFstab)
	module.Register("mount.mount", module.ChangesHost, mountArgs{}, mount)
	module.Register("mount.remount", module.ChangesHost, mountArgs{}, remount)
	module.Register("mount.umount", module.ChangesHost, unmountArgs{}, unmount)
}

type activeArgs struct {
	Extended bool `arg:"extended"` // Give the options of the filesystem apart, as superopts.
}

// active returns what is mounted, by mount point.
func active(_ context.Context, env *module.Env, a activeArgs) (*data.Map, error) {
	all, err := mounts(env)
	byPoint := new(data.Map)
	for _, m := range all {
		about := data.NewMap("device", m.Device, "alt_device", m.Device, "fstype", m.Type, "opts", []string(m.AllOptions()))
		if a.Extended {
			about.Update(data.NewMap("root", m.Root, "opts", m.own, "superopts", m.backing))
		}
		byPoint.Set(m.Point, about)
	}
	return byPoint, err
}

type pointArgs struct {
	Name string `arg:"name,required"` // The mount point.
}

// isMounted reports whether anything is mounted at a path.
func isMounted(_ context.Context, env *module.Env, a pointArgs) (bool, error) {
	m, err := topAt(env, a.Name)
	return m != nil, err
}

// listFstab returns the lines of an fstab, by mount point.
//
//manual:idle match_on
func listFstab(_ context.Context, env *module.Env, t Table) (*data.Map, error) {
	byPoint := new(data.Map)
	edit, err := t.on(env).remove(func(entry) bool { return true })
	for _, e := range edit.Old {
		for byPoint.Has(e.Point) {
			e.Point += "_"
		}
		byPoint.Set(e.Point, data.NewMap("device", e.Device, "fstype", e.Type, "opts", []string(e.Options), "dump", strconv.Itoa(e.Dump), "pass", strconv.Itoa(e.Pass)))
	}
	return byPoint, err
}

// listSwaps returns the swap areas in use.
func listSwaps(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) { return Swaps(env) }

// Line is the arguments that make a line of an fstab.
type Line struct {
	Name    string  `arg:"name,required"`   // The mount point.
	Device  string  `arg:"device,required"` // What to mount: a path, a tag such as UUID=..., or a share.
	Type    string  `arg:"fstype,required"` // The type of filesystem.
	Options Options `arg:"opts"`            // The mount options.
	Dump    int     `arg:"dump"`            // The fifth field of the fstab.
	Pass    int     `arg:"pass_num"`        // The order in which fsck checks it; 0 is never.
}

// Entry returns the line.
func (l Line) Entry() entry { return entry{l.Device, l.Name, l.Type, l.Options, l.Dump, l.Pass} }

// Validate implements [state.Validator].
func (l Line) Validate() error {
	if l.Type == "" {
		return errors.New("the type of filesystem may not be empty")
	}
	return l.Entry().Check()
}

type setArgs struct {
	Line
	Table
	Test      bool `arg:"test"`               // Only say what would happen.
	NotChange bool `arg:"not_change,keyword"` // Leave a line that is already there as it is.
}

// setFstab puts a line in an fstab, and returns present, new or change.
func setFstab(ctx context.Context, env *module.Env, a setArgs) (string, error) {
	a.Table = a.on(env)
	_, unlock := hostfs.Lock(ctx, a.Config)
	defer unlock()
	edit, err := a.With(a.Entry(), a.NotChange)
	if err = errors.Join(err, a.Line.Validate(), a.Table.Validate()); err != nil || a.Test || env.Test || edit.Before == edit.After {
		return edit.Verdict(), err
	}
	return edit.Verdict(), hostfs.WriteText(ctx, a.Config, edit.After)
}

type removeArgs struct {
	pointArgs
	Device string `arg:"device"` // Remove only the lines of this device.
	Table
}

// removeFstab removes the lines for a mount point from an fstab.
//
//manual:idle match_on
func removeFstab(ctx context.Context, env *module.Env, a removeArgs) (bool, error) {
	a.Table = a.on(env)
	_, unlock := hostfs.Lock(ctx, a.Config)
	defer unlock()
	edit, err := a.Without(a.Name, a.Device)
	if err != nil || edit.Old == nil {
		return true, err
	}
	return true, hostfs.WriteText(ctx, a.Config, edit.After)
}

type mountArgs struct {
	pointArgs
	Device    string  `arg:"device"` // What to mount; without it, what /etc/fstab says.
	MakePoint bool    `arg:"mkmnt"`  // Create the mount point.
	Type      string  `arg:"fstype"` // The type of filesystem.
	Options   Options `arg:"opts"`   // The mount options.
	User      string  `arg:"user"`   // Run mount as this user.
}

// mount mounts a filesystem.
func mount(ctx context.Context, _ *module.Env, a mountArgs) (bool, error) {
	e := entry{Device: a.Device, Point: a.Name, Type: a.Type, Options: a.Options}
	err := shell.CheckOperands("the mount point, device and type", a.Name, a.Device, a.Type)
	if err == nil && a.MakePoint {
		err = makePoint(ctx, a.Name, a.User)
	}
	if err != nil {
		return false, err
	}
	return true, e.Mount(ctx, a.User)
}

// remount gives a mounted filesystem new options, and mounts one that is not.
func remount(ctx context.Context, env *module.Env, a mountArgs) (bool, error) {
	m, err := topAt(env, a.Name)
	if err != nil {
		return false, err
	}
	if m != nil {
		a.Options = append(a.Options, "remount")
	}
	return mount(ctx, env, a)
}

type unmountArgs struct {
	pointArgs
	Device string `arg:"device"`       // Refuse unless this is what is mounted there.
	User   string `arg:"user"`         // Run umount as this user.
	Lazy   bool   `arg:"lazy,keyword"` // Detach it even if it is in use.
}

// unmount unmounts a filesystem.
func unmount(ctx context.Context, env *module.Env, a unmountArgs) (bool, error) {
	m, err := topAt(env, a.Name)
	if err != nil || m == nil {
		return false, cmp.Or(err, fmt.Errorf("nothing is mounted at %s", a.Name))
	}
	if right, err := m.IsOf(ctx, env, a.Device); !right {
		return false, cmp.Or(err, fmt.Errorf("%s holds another device, %s", a.Name, m.Device))
	}
	return true, Unmount(ctx, m.Point, a.User, a.Lazy)
}
