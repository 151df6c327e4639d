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
	errs := []error{s.Line.Validate(), s.Table.Validate(), absolute(s.Name)}
	for _, pattern := range s.DeviceNames {
		_, err := pyre.Compile(pattern, 0)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func absolute(point string) error {
	if !strings.HasPrefix(point, "/") {
		return fmt.Errorf("the mount point %q must be an absolute path", point)
	}
	return nil
}

// Plan implements [state.State].
func (s Mounted) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.Name, s.Table = trimSlash(s.Name), s.on(env)
	var edit Edit
	current, err := topAt(env, s.Name)
	if err == nil && s.Persist {
		edit, err = s.With(s.Entry(), false)
	}
	p := new(state.Plan)
	switch {
	case err != nil:
	case current == nil:
		err = s.planFresh(env, p)
	case s.Mount:
		err = s.planChange(ctx, env, p, *current, edit.Old)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p.Reacts = !p.Empty() // it mounts or remounts; an edit of the fstab alone does not
	word := "new"
	if edit.Old != nil {
		word = "update"
	}
	write(p, s.Config, edit, word)
	return p, nil
}

func (s Mounted) planFresh(env *module.Env, p *state.Plan) error {
	switch missing := !exists(s.Name); {
	case missing && s.MakePoint:
		p.Add("create "+s.Name, func(ctx context.Context) error { return makePoint(ctx, s.Name, s.User) })
	case missing && s.Mount:
		return state.Lacks("the mount point %s does not exist, and mkmnt is not set", s.Name)
	}
	if s.Mount {
		s.planMount(env, p).Reports("mount", true)
	}
	return nil
}

func (s Mounted) planMount(env *module.Env, p *state.Plan) *state.Step {
	return p.Add(fmt.Sprintf("mount %s at %s", s.Device, s.Name), func(ctx context.Context) error {
		before, err := stackAt(env, s.Name)
		if err != nil {
			return err
		}
		if err := s.Entry().Mount(ctx, s.User); err != nil {
			return err
		}
		after, err := stackAt(env, s.Name)
		if err == nil && len(after) <= len(before) {
			err = errors.New("mount succeeded, but mounted nothing there")
		}
		return err
	})
}

func (s Mounted) planUnmount(p *state.Plan, reason string) *state.Step {
	return p.Add("unmount "+s.Name, func(ctx context.Context) error { return Unmount(ctx, s.Name, s.User, false) }).Reports("umount", reason)
}

func (s Mounted) planChange(ctx context.Context, env *module.Env, p *state.Plan, current Mount, saved []entry) error {
	right := slices.ContainsFunc(s.DeviceNames, func(pattern string) bool {
		re, _ := pyre.Compile(pattern, 0)
		match, _ := re.Match(current.Device)
		return match != nil
	})
	if !right {
		var err error
		if right, err = current.Holds(ctx, env, s.Entry()); err != nil {
			return err
		}
	}
	if !right {
		// What works is not given up for what cannot.
		if strings.HasPrefix(s.Device, "/") && !strings.HasPrefix(s.Device, "//") && !exists(s.Device) {
			return state.Lacks("the device %s does not exist", s.Device)
		}
		// The kernel may have its own name for the device that it has just mounted, as with many FUSE filesystems.
		s.planUnmount(p, fmt.Sprintf("Unmounted %s to make way for %s", current.Device, s.Device)).MayRepeat()
		s.planMount(env, p).Reports("mount", true).MayRepeat()
		return nil
	}
	changed := s.Lacking(env, current, s.Options)
	// The fstab tells an option that has been dropped from one that the kernel added.
	for _, old := range saved {
		for _, option := range old.Options {
			if old.At(s.Name) && option != "rw" && option != "relatime" && !slices.Contains(s.Options, option) && slices.Contains(current.AllOptions(), option) {
				changed = append(changed, option)
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	steps, err := s.planRemount(env, p, current, changed)
	if !slices.ContainsFunc(changed, current.wouldShow) {
		for _, step := range steps {
			step.MayRepeat()
		}
	}
	return err
}

func (s Mounted) planRemount(env *module.Env, p *state.Plan, current Mount, changed Options) ([]*state.Step, error) {
	reason := "Remounted for the options " + changed.String()
	// These take new options only when they are mounted.
	if strings.HasPrefix(s.Type, "nfs") || s.Type == "cvfs" || strings.HasPrefix(s.Type, "fuse") {
		return []*state.Step{s.planUnmount(p, reason), s.planMount(env, p)}, nil
	}
	e := s.Entry()
	if e.Options.Binds() && s.CopyOptions {
		inherited, err := current.SourceRestrictions(env)
		if err != nil {
			return nil, err
		}
		e.Options = slices.Concat(inherited, e.Options)
	}
	step := p.Add(fmt.Sprintf("remount %s for the options %s", s.Name, changed), func(ctx context.Context) error {
		if err := e.Mount(ctx, s.User, "remount"); err != nil {
			return err
		}
		now, err := topAt(env, s.Name)
		if now == nil {
			return err
		}
		if lacking := s.Lacking(env, *now, s.Options); len(lacking) > 0 {
			p.Warnings = append(p.Warnings, fmt.Sprintf("the kernel still does not show %s: it needs a fresh mount, or belongs in hidden_opts", lacking))
		}
		return nil
	}).Reports("umount", reason)
	return []*state.Step{step}, nil
}

// OnWatch implements [state.Watcher].
func (s Mounted) OnWatch(_ context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	current, err := topAt(env, s.Name)
	if current != nil && s.Mount {
		p.Add("remount "+s.Name, func(ctx context.Context) error { return s.Entry().Mount(ctx, s.User, "remount") })
	}
	return p, err
}

// Unmounted unmounts all that is mounted at a path.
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

// Edits implements [state.Editor].
func (s Unmounted) Edits(env *module.Env) []string { return Table{Config: s.Config}.Edits(env) }

// Plan implements [state.State].
func (s Unmounted) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	unwanted, err := s.unwanted(ctx, env)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	for _, m := range unwanted {
		p.Add(fmt.Sprintf("unmount %s from %s", m.Device, s.Name), func(ctx context.Context) error {
			// Where mounts propagate, one umount can take several.
			if left, err := s.unwanted(ctx, env); len(left) == 0 {
				return err
			}
			return Unmount(ctx, m.Point, s.User, false)
		}).Reports("umount", true)
	}
	if !s.Persist {
		return p, nil
	}
	table := Table{Config: s.Config}.on(env)
	edit, err := table.Without(s.Name, s.Device)
	write(p, table.Config, edit, "purged")
	return p, err
}

// unwanted returns the mounts that are to go, the uppermost first. It fails if one lies under a mount that is to stay.
func (s Unmounted) unwanted(ctx context.Context, env *module.Env) ([]Mount, error) {
	stack, err := stackAt(env, s.Name)
	if err != nil {
		return nil, err
	}
	var unwanted []Mount
	for i, m := range stack {
		var ours bool
		if i == 0 || s.Device == "" {
			ours, err = m.IsOf(ctx, env, s.Device)
		} else {
			ours, err = m.isCoveredMountOf(ctx, env, s.Device)
		}
		switch {
		case err != nil:
			return nil, err
		case ours && len(unwanted) < i:
			return nil, fmt.Errorf("%s is mounted at %s, but under %s: unmount that first", s.Device, s.Name, stack[len(unwanted)].Device)
		case ours:
			unwanted = append(unwanted, m)
		}
	}
	return unwanted, nil
}
