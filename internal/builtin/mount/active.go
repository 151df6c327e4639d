package mount

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// Mount is a mounted filesystem.
type Mount struct {
	Device       string
	Type         string
	Root         string
	Point        string
	number       string   // major:minor
	own, backing []string // the options of this mount, and of its filesystem
}

// AllOptions returns the options that the kernel shows. Whether it can be written is the mount's own to say.
func (m Mount) AllOptions() Options {
	return append(slices.Clone(m.own), slices.DeleteFunc(slices.Clone(m.backing), func(o string) bool { return o == "rw" || o == "ro" })...)
}

func parseMounts(mountinfo string) (mounts []Mount) {
	for line := range strings.Lines(mountinfo) {
		left, right, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		if own, backing := strings.Split(left, " "), strings.Split(right, " "); len(own) >= 6 && len(backing) >= 3 {
			mounts = append(mounts, Mount{
				Device: unescape(backing[1]), Type: backing[0], Root: unescape(own[3]), Point: unescape(own[4]),
				number: own[2], own: splitOptions(own[5]), backing: splitOptions(unescape(backing[2])),
			})
		}
	}
	return mounts
}

func mounts(env *module.Env) ([]Mount, error) {
	content, err := os.ReadFile(env.SystemPath("/proc/self/mountinfo"))
	return parseMounts(string(content)), err
}

// resolve follows the links in a path, if it exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		return resolved
	}
	return path
}

// stackAt returns the mounts at a path, the uppermost first.
func stackAt(env *module.Env, point string) ([]Mount, error) {
	all, err := mounts(env)
	if err != nil {
		return nil, err
	}
	point = resolve(filepath.Clean(unescape(point)))
	stack := slices.DeleteFunc(all, func(m Mount) bool { return m.Point != point })
	slices.Reverse(stack)
	if len(stack) == 0 {
		// A link that cannot be read may lead to a mount.
		if _, err := os.Stat(point); errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
	}
	return stack, nil
}

// topAt returns the uppermost mount at a path, or nil.
func topAt(env *module.Env, point string) (*Mount, error) {
	stack, err := stackAt(env, point)
	if len(stack) == 0 {
		return nil, err
	}
	return &stack[0], nil
}

// Holds reports whether it is the entry's device that is mounted.
func (m Mount) Holds(ctx context.Context, env *module.Env, e entry) (bool, error) {
	device, err := find(ctx, e.Device)
	if err != nil {
		return false, err
	}
	if e.Options.Binds() {
		source, err := os.Stat(device)
		point, errPoint := os.Stat(m.Point)
		return err == nil && errPoint == nil && os.SameFile(source, point), err
	}
	if _, served, ok := strings.Cut(device, "#"); ok && strings.HasPrefix(m.Type, "fuse") {
		device = served
	}
	block := env.SystemPath("/sys/dev/block/" + m.number)
	image, err := hostfs.ReadIfAny(block + "/loop/backing_file")
	names := []string{resolve(m.Device), "/dev/" + filepath.Base(resolve(block)), strings.TrimSpace(image)}
	if slices.ContainsFunc(names, func(name string) bool { return name != "" && filepath.Clean(name) == filepath.Clean(device) }) {
		return true, nil
	}
	// A filesystem of several devices shows only one of them.
	if m.Type == "btrfs" {
		wanted, err := rename(ctx, device, "uuid")
		mounted, errMounted := rename(ctx, m.Device, "uuid")
		return wanted == mounted, errors.Join(err, errMounted)
	}
	return false, err
}

// IsOf reports whether a device, or with "" anything, is mounted here, directly or by a bind. One that does not exist is not.
func (m Mount) IsOf(ctx context.Context, env *module.Env, device string) (bool, error) {
	if device == "" {
		return true, nil
	}
	for _, options := range []Options{nil, {"bind"}} {
		switch holds, err := m.Holds(ctx, env, entry{Device: device, Options: options}); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return false, err
		case err == nil && holds:
			return true, nil
		}
	}
	return false, nil
}

// isCoveredMountOf is [Mount.IsOf] for a mount under another one, whose files cannot be looked at.
func (m Mount) isCoveredMountOf(ctx context.Context, env *module.Env, device string) (bool, error) {
	switch holds, err := m.Holds(ctx, env, entry{Device: device}); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil || holds || !filepath.IsAbs(device):
		return holds, err
	}
	all, err := mounts(env)
	source := resolve(filepath.Clean(unescape(device)))
	var holder Mount
	for _, other := range all {
		if hostfs.Within(source, other.Point) && len(other.Point) >= len(holder.Point) {
			holder = other
		}
	}
	return holder.number == m.number && filepath.Join(holder.Root, strings.TrimPrefix(source, holder.Point)) == m.Root, err
}

// exists reports whether there is a file at a path, which may be written as in an fstab.
func exists(path string) bool {
	_, err := os.Stat(unescape(path))
	return err == nil
}

// SourceRestrictions returns, for a bind mount, the options such as nosuid that it inherits from the filesystem's first mount.
func (m Mount) SourceRestrictions(env *module.Env) (Options, error) {
	all, err := mounts(env)
	at := slices.IndexFunc(all, func(other Mount) bool { return other.number == m.number && other.Point != m.Point })
	if at < 0 {
		return nil, err
	}
	return slices.DeleteFunc(all[at].own, func(option string) bool { return !strings.HasPrefix(option, "no") }), nil
}
