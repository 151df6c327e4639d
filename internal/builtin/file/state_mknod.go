package file

import (
	"context"
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.mknod", Mknod{Mode: arg.Mode{Bits: 0o600, Set: true}}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Mknod makes sure that a named pipe or a device file exists.
type Mknod struct {
	Name  string `arg:"name,required"`  // The path.
	Type  string `arg:"ntype,required"` // p for a pipe, c for a character device, b for a block device.
	Major int    `arg:"major"`          // The device's major number.
	Minor int    `arg:"minor"`          // The device's minor number.
	Ownership
	Mode arg.Mode `arg:"mode"` // The permissions.
}

func (s Mknod) kind() (bits uint32, mode fs.FileMode, name string) {
	switch s.Type {
	case "p":
		return unix.S_IFIFO, fs.ModeNamedPipe, "pipe"
	case "c":
		return unix.S_IFCHR, fs.ModeDevice | fs.ModeCharDevice, "character device"
	case "b":
		return unix.S_IFBLK, fs.ModeDevice, "block device"
	}
	return 0, 0, ""
}

// Validate implements [state.Validator].
func (s Mknod) Validate() error {
	if _, _, name := s.kind(); name == "" {
		return fmt.Errorf("ntype must be p, c or b, not %q", s.Type)
	}
	if s.Major < 0 || s.Minor < 0 {
		return fmt.Errorf("%d/%d is not a device number", s.Major, s.Minor)
	}
	return nil
}

// Precheck implements [state.Prechecker].
func (s Mknod) Precheck() error { return hostfs.CheckAbsolute(s.Name) }

// Plan implements [state.State].
func (s Mknod) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	perms, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	perms = perms.WithMode(s.Mode)
	info, err := hostfs.Stat(path, false)
	if err != nil {
		return nil, err
	}
	bits, mode, kind := s.kind()
	p := new(state.Plan)
	if info == nil {
		p.Add("create the "+kind+" "+path, func(ctx context.Context) error {
			if err := alter.Before(ctx, alter.Content, path); err != nil {
				return err
			}
			if err := mknod(unix.Mknod, path, bits|0o600, unix.Mkdev(uint32(s.Major), uint32(s.Minor))); err != nil {
				return &fs.PathError{Op: "mknod", Path: path, Err: err}
			}
			return perms.Apply(ctx, hostfs.Anywhere{}, path)
		}).Reports("new", path)
		return p, nil
	}
	if info.Mode().Type() != mode {
		return nil, fmt.Errorf("%s exists and is not a %s", path, kind)
	}
	device := uint64(info.Sys().(*syscall.Stat_t).Rdev) //nolint:unconvert // its type differs by platform
	if major, minor := int(unix.Major(device)), int(unix.Minor(device)); s.Type != "p" && (major != s.Major || minor != s.Minor) {
		return nil, fmt.Errorf("%s is the device %d/%d, not %d/%d", path, major, minor, s.Major, s.Minor)
	}
	(&wholeFile{path: path, old: info, perms: perms}).planPerms(p)
	return p, nil
}

// mknod hides that the device number's type differs by platform.
func mknod[D int | uint64](call func(string, uint32, D) error, path string, mode uint32, device uint64) error {
	return call(path, mode, D(device))
}
