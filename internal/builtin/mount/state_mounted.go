package mount

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("mount.mounted", Mounted{Table: fstab(), Persist: true, Mount: true, CopyOptions: true})
	state.Register("mount.unmounted", Unmounted{Config: fstab().Config})
}

// Mounted mounts a filesystem, and keeps it in the fstab. When a watched state changes, it is remounted.
type Mounted struct {
	Line
	Table
	comparison
	MakePoint   bool     `arg:"mkmnt"`                       // Create the mount point.
	Persist     bool     `arg:"persist"`                     // Keep it in the fstab; true unless given.
	Mount       bool     `arg:"mount"`                       // Mount it now; true unless given.
	User        string   `arg:"user"`                        // Run mount as this user.
	DeviceNames []string `arg:"device_name_regex"`           // Patterns for other devices that may be mounted there instead.
	CopyOptions bool     `arg:"bind_mount_copy_active_opts"` // On remounting a bind mount, keep the restrictions that its source has.

	_ struct{} `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s Mounted) Validate() error {
	faults := []error{s.Line.Validate(), s.Table.Validate(), absolute(s.Name)}
	for _, pattern := range s.DeviceNames {
		_, err := pyre.Compile(pattern, 0)
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func absolute(point string) error {
	if !strings.HasPrefix(point, "/") {
		return fmt.Errorf("the mount point %q must be an absolute path", point)
	}
	return nil
}

// Plan implements [state.State].
func (s Mounted) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.Name = trimSlash(s.Name)
	var edit Edit
	current, err := At(s.Name)
	if err == nil && s.Persist {
		edit, err = s.With(s.Entry(), false)
	}
	p := new(state.Plan)
	switch {
	case err != nil:
	case current == nil:
		err = s.planFresh(p)
	case s.Mount:
		err = s.planChange(ctx, p, *current, edit.Old)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	word := "new"
	if edit.Old != nil {
		word = "update"
	}
	write(p, s.Config, edit, word)
	return p, nil
}

func (s Mounted) planFresh(p *state.Plan) error {
	switch missing := !exists(s.Name); {
	case missing && s.MakePoint:
		p.Add("create "+s.Name, func(context.Context) error { return makePoint(s.Name, s.User) })
	case missing && s.Mount:
		return state.Lacks("the mount point %s does not exist, and mkmnt is not set", s.Name)
	}
	if s.Mount {
		s.planMount(p).Reports("mount", true)
	}
	return nil
}

func (s Mounted) planMount(p *state.Plan) *state.Step {
	return p.Add(fmt.Sprintf("mount %s at %s", s.Device, s.Name), func(ctx context.Context) error {
		if err := s.Entry().Mount(ctx, s.User); err != nil {
			return err
		}
		current, err := At(s.Name)
		if err == nil && current == nil {
			err = errors.New("mount succeeded, but nothing is mounted there")
		}
		return err
	})
}

func (s Mounted) planUnmount(p *state.Plan, reason string) {
	p.Add("unmount "+s.Name, func(ctx context.Context) error { return Unmount(ctx, s.Name, s.User, false) }).Reports("umount", reason)
}

func (s Mounted) planChange(ctx context.Context, p *state.Plan, current Mount, saved []entry) error {
	right := slices.ContainsFunc(s.DeviceNames, func(pattern string) bool {
		re, _ := pyre.Compile(pattern, 0)
		match, _ := re.Match(current.Device)
		return match != nil
	})
	if !right {
		var err error
		if right, err = current.Holds(ctx, s.Entry()); err != nil {
			return err
		}
	}
	if !right {
		// What works is not given up for what cannot.
		if strings.HasPrefix(s.Device, "/") && !strings.HasPrefix(s.Device, "//") && !exists(s.Device) {
			return state.Lacks("the device %s does not exist", s.Device)
		}
		s.planUnmount(p, fmt.Sprintf("Unmounted %s to make way for %s", current.Device, s.Device))
		s.planMount(p).Reports("mount", true)
		return nil
	}
	changed := s.Lacking(current, s.Options)
	// The fstab tells an option that has been dropped from one that the kernel added.
	for _, old := range saved {
		for _, option := range old.Options {
			if old.At(s.Name) && option != "rw" && option != "relatime" && !slices.Contains(s.Options, option) && slices.Contains(current.AllOptions(), option) {
				changed = append(changed, option)
			}
		}
	}
	if len(changed) > 0 {
		s.planRemount(p, current, "Remounted for the options "+changed.String())
	}
	return nil
}

func (s Mounted) planRemount(p *state.Plan, current Mount, reason string) {
	// These take new options only when they are mounted.
	if strings.HasPrefix(s.Type, "nfs") || s.Type == "cvfs" || strings.HasPrefix(s.Type, "fuse") {
		s.planUnmount(p, reason)
		s.planMount(p)
		return
	}
	e := s.Entry()
	if e.Options.Binds() && s.CopyOptions {
		e.Options = slices.Concat(current.SourceRestrictions(), e.Options)
	}
	p.Add("remount "+s.Name, func(ctx context.Context) error {
		if err := e.Mount(ctx, s.User, "remount"); err != nil {
			return err
		}
		now, err := At(s.Name)
		if now == nil {
			return err
		}
		if lacking := s.Lacking(*now, s.Options); len(lacking) > 0 {
			p.Warnings = append(p.Warnings, fmt.Sprintf("the kernel still does not show %s: it needs a fresh mount, or belongs in hidden_opts", lacking))
		}
		return nil
	}).Reports("umount", reason)
}

// OnWatch implements [state.Watcher].
func (s Mounted) OnWatch(context.Context, *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	current, err := At(s.Name)
	if current != nil && s.Mount {
		p.Add("remount "+s.Name, func(ctx context.Context) error { return s.Entry().Mount(ctx, s.User, "remount") })
	}
	return p, err
}

// Unmounted unmounts a filesystem.
type Unmounted struct {
	Name    string `arg:"name,required"` // The mount point.
	Device  string `arg:"device"`        // Act only on this device.
	Config  string `arg:"config"`        // The fstab.
	Persist bool   `arg:"persist"`       // Also remove it from the fstab.
	User    string `arg:"user"`          // Run umount as this user.

	_ struct{} `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s Unmounted) Validate() error { return absolute(s.Name) }

// Plan implements [state.State].
func (s Unmounted) Plan(ctx context.Context, _ *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	current, err := At(s.Name)
	mounted := false
	if current != nil {
		mounted, err = current.IsOf(ctx, s.Device)
	}
	if mounted {
		p.Add("unmount "+s.Name, func(ctx context.Context) error {
			return Unmount(ctx, current.Point, s.User, false)
		}).Reports("umount", true)
	}
	if err != nil || !s.Persist {
		return p, err
	}
	edit, err := Table{Config: s.Config}.Without(s.Name, s.Device)
	write(p, s.Config, edit, "purged")
	return p, err
}
