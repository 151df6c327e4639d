package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("mount.swap", Swap{Persist: true, Config: fstab().Config})
	state.Register("mount.fstab_present", FstabPresent{Table: fstab(), Mount: true})
	state.Register("mount.fstab_absent", FstabAbsent{Config: fstab().Config}, state.Undoable)
}

func write(p *state.Plan, path string, edit Edit, word string) {
	p.WriteFile(path, edit.Before, edit.After, atomicfile.Options{}).Reports("persist", word).Predicts("diff", edit.Diff())
}

func trimSlash(point string) string { return cmp.Or(strings.TrimRight(point, "/"), "/") }

// Swap starts to swap to a device or file, and keeps it in the fstab.
type Swap struct {
	Name    string `arg:"name,required"` // The device or file, which mkswap has prepared.
	Persist bool   `arg:"persist"`       // Keep it in the fstab; true unless given.
	Config  string `arg:"config"`        // The fstab.
}

func (s Swap) entry() entry { return entry{Device: s.Name, Point: "none", Type: "swap"} }

// Validate implements [state.Validator].
func (s Swap) Validate() error { return s.entry().Check() }

// Edits implements [state.Editor].
func (s Swap) Edits(env *module.Env) []string { return Table{Config: s.Config}.Edits(env) }

// Plan implements [state.State].
func (s Swap) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := find(ctx, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	swaps, err := Swaps(env)
	p := new(state.Plan)
	if !swaps.Has(path) {
		if !exists(path) {
			return state.Postpone(env, state.Lacks("%s does not exist", path))
		}
		p.Add("swap to "+s.Name, func(ctx context.Context) error {
			about, err := swapOn(ctx, env, path)
			p.Changes.Update(about)
			return err
		}).Predicts("swap", path)
	}
	if err != nil || !s.Persist {
		return p, err
	}
	table := Table{Config: s.Config}.on(env)
	edit, err := table.With(s.entry(), false)
	write(p, table.Config, edit, strings.Replace(edit.Verdict(), "change", "update", 1))
	return p, err
}

// device is the arguments that name a line of the fstab.
type device struct {
	Name    string `arg:"name,required"`    // The device.
	Point   string `arg:"fs_file,required"` // The mount point.
	MountBy string `arg:"mount_by,keyword"` // Name the device in the fstab by its device, label, uuid, partlabel or partuuid.
}

// Validate implements [state.Validator].
func (d device) Validate() error {
	if !slices.Contains([]string{"", "device", "label", "uuid", "partlabel", "partuuid"}, d.MountBy) {
		return fmt.Errorf(`the argument "mount_by" must be device, label, uuid, partlabel or partuuid, not %q`, d.MountBy)
	}
	return entry{Device: d.Name, Point: d.Point}.Check()
}

// FstabPresent keeps a line in the fstab.
type FstabPresent struct {
	device
	Type    string  `arg:"fs_vfstype,required"` // The type of filesystem.
	Options Options `arg:"fs_mntops"`           // The mount options.
	Dump    int     `arg:"fs_freq"`             // The fifth field of the fstab.
	Pass    int     `arg:"fs_passno"`           // The order in which fsck checks it; 0 is never.
	Table
	Mount     bool `arg:"mount"`      // Mount it when the line is new; true unless given.
	NotChange bool `arg:"not_change"` // Leave a line that is already there as it is.

	_ struct{} `inert:"fs_mount"`
}

// Validate implements [state.Validator].
func (s FstabPresent) Validate() error {
	if s.Type == "" {
		return errors.New(`the argument "fs_vfstype" may not be empty`)
	}
	return errors.Join(s.Table.Validate(), cmp.Or(s.device.Validate(), entry{Device: s.Name, Point: s.Point, Type: s.Type, Options: s.Options}.Check()))
}

// Plan implements [state.State].
func (s FstabPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.Table = s.on(env)
	name, err := rename(ctx, s.Name, s.MountBy)
	if err != nil {
		return state.Postpone(env, err)
	}
	e := entry{Device: name, Point: trimSlash(s.Point), Type: s.Type, Options: s.Options, Dump: s.Dump, Pass: s.Pass}
	edit, err := s.With(e, s.NotChange)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	// Mounting comes first: were it to fail after the line is written, the next run would find nothing to do.
	current, err := topAt(env, e.Point)
	if s.Mount && edit.Old == nil && current == nil && s.Type != "swap" {
		p.Add("mount "+e.Point, func(ctx context.Context) error { return e.Mount(ctx, "") })
	}
	write(p, s.Config, edit, edit.Verdict())
	return p, err
}

// FstabAbsent removes a line from the fstab.
type FstabAbsent struct {
	device
	Config string `arg:"config"` // The fstab.
}

// Edits implements [state.Editor].
func (s FstabAbsent) Edits(env *module.Env) []string { return Table{Config: s.Config}.Edits(env) }

// Plan implements [state.State].
func (s FstabAbsent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	table := Table{Config: s.Config}.on(env)
	// The device may be long gone, so it is not looked up unless it has to be.
	if edit, err := table.Without(s.Point, ""); err != nil || edit.Old == nil {
		return p, err
	}
	name, err := rename(ctx, s.Name, s.MountBy)
	if err != nil {
		return state.Postpone(env, err)
	}
	edit, err := table.Without(s.Point, name)
	write(p, table.Config, edit, "removed")
	return p, err
}
