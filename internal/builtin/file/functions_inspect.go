package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	following := statArgs{FollowSymlinks: true}
	module.Register("file.file_exists", module.ReadsHost, pathArgs{}, fileExists, module.Harmless)
	module.Register("file.directory_exists", module.ReadsHost, pathArgs{}, directoryExists, module.Harmless)
	module.Register("file.path_exists_glob", module.ReadsHost, pathArgs{}, pathExistsGlob, module.Harmless)
	module.Register("file.is_link", module.ReadsHost, pathArgs{}, isLink, module.Harmless)
	module.Register("file.is_hardlink", module.ReadsHost, pathArgs{}, isHardlink)
	module.Register("file.access", module.ReadsHost, accessArgs{}, access, module.Harmless)
	module.Register("file.readlink", module.ReadsHost, readlinkArgs{}, readlink, module.Harmless)
	module.Register("file.readdir", module.ReadsHost, pathArgs{}, readdir, module.Harmless)
	module.Register("file.stats", module.ReadsHost, statsArgs{FollowSymlinks: true}, stats, module.Harmless)
	module.Register("file.get_user", module.ReadsHost, following, getUser, module.Harmless)
	module.Register("file.get_group", module.ReadsHost, following, getGroup, module.Harmless)
	module.Register("file.get_uid", module.ReadsHost, following, getUID, module.Harmless)
	module.Register("file.get_gid", module.ReadsHost, following, getGID, module.Harmless)
	module.Register("file.get_mode", module.ReadsHost, following, getMode, module.Harmless)
	module.Register("file.get_hash", module.ReadsHost, hashArgs{Form: "sha256"}, getHash)
	module.Register("file.get_sum", module.ReadsHost, hashArgs{Form: "sha256"}, getHash)
	module.Register("file.check_hash", module.ReadsHost, checkHashArgs{}, checkHash)
	module.Register("file.user_to_uid", module.ReadsHost, userArgs{}, userToUID, module.Harmless)
	module.Register("file.group_to_gid", module.ReadsHost, groupArgs{}, groupToGID, module.Harmless)
	module.Register("file.uid_to_user", module.ReadsHost, uidArgs{}, uidToUser)
	module.Register("file.gid_to_group", module.ReadsHost, gidArgs{}, gidToGroup)
}

// unlessAbsent drops the error for a path that leads nowhere. Any other, as for an unreadable directory, is no answer.
func unlessAbsent(err error) error {
	if hostfs.IsAbsent(err) {
		return nil
	}
	return err
}

// fileExists reports whether a path leads to a regular file.
func fileExists(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	return hostfs.FileExists(hostfs.Expand(a.Path))
}

// directoryExists reports whether a path leads to a directory.
func directoryExists(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	return hostfs.DirExists(hostfs.Expand(a.Path))
}

// pathExistsGlob reports whether any path matches a glob.
func pathExistsGlob(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	paths, err := expandGlob(a.Path)
	if len(paths) > 0 {
		return true, nil
	}
	return false, err
}

// isLink reports whether a path is a symbolic link.
func isLink(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	info, err := os.Lstat(hostfs.Expand(a.Path))
	return hostfs.IsLink(info), unlessAbsent(err)
}

// isHardlink reports whether a file has more than one name.
func isHardlink(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	info, err := hostfs.Stat(hostfs.Expand(a.Path), false)
	return info != nil && info.Sys().(*syscall.Stat_t).Nlink > 1, err
}

type accessArgs struct {
	Path string `arg:"path,required"` // The absolute path.
	Mode string `arg:"mode,required"` // One of f (exists), r, w and x.
}

// access reports whether this user may use a path in some way.
func access(_ context.Context, _ *module.Env, a accessArgs) (bool, error) {
	path, err := hostfs.Absolute(a.Path)
	how, known := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[a.Mode]
	if !known {
		err = fmt.Errorf("the mode must be f, r, w or x, not %q", a.Mode)
	}
	if err == nil && a.Mode == "f" {
		_, err = os.Stat(path)
		return err == nil, unlessAbsent(err)
	}
	return err == nil && unix.Access(path, how) == nil, err
}

type readlinkArgs struct {
	Path         string `arg:"path,required"` // The link's absolute path.
	Canonicalize bool   `arg:"canonicalize"`  // Follow all links, to an absolute path.
}

// readlink returns what a symbolic link says.
func readlink(_ context.Context, _ *module.Env, a readlinkArgs) (string, error) {
	path, err := hostfs.Absolute(hostfs.ExpandVariables(a.Path))
	if err != nil {
		return "", err
	}
	target, err := os.Readlink(path)
	if errors.Is(err, syscall.EINVAL) {
		return "", fmt.Errorf("%s is not a symbolic link", path)
	}
	if err != nil || !a.Canonicalize {
		return target, err
	}
	return realPath(path)
}

// realPath follows all links, even to a file that does not exist.
func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		if resolved, err = atomicfile.Resolve(path); err != nil {
			return "", err
		}
	}
	return filepath.Abs(resolved)
}

// readdir returns the names in a directory, after . and .. and otherwise sorted.
func readdir(_ context.Context, _ *module.Env, a pathArgs) ([]string, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

type statArgs struct {
	Path           string `arg:"path,required"`   // The path.
	FollowSymlinks bool   `arg:"follow_symlinks"` // Describe what a symbolic link names.
}

// stat describes a link that leads nowhere as itself.
func (a statArgs) stat() (fs.FileInfo, error) {
	path := hostfs.Expand(a.Path)
	if info, err := os.Stat(path); a.FollowSymlinks && !hostfs.IsAbsent(err) {
		return info, err
	}
	return os.Lstat(path)
}

func (a statArgs) perms() (hostfs.Perms, error) {
	info, err := a.stat()
	if err != nil {
		return hostfs.Perms{}, err
	}
	return hostfs.PermsOf(info), nil
}

type statsArgs struct {
	Path           string `arg:"path,required"`   // The path.
	HashType       string `arg:"hash_type"`       // The type of a hash to add, as sum.
	FollowSymlinks bool   `arg:"follow_symlinks"` // Describe what a symbolic link names.
}

// stats returns the owner, mode, times, size and type of a file.
func stats(_ context.Context, _ *module.Env, a statsArgs) (*data.Map, error) {
	path := hostfs.Expand(a.Path)
	info, err := statArgs{path, a.FollowSymlinks}.stat()
	if err != nil {
		return nil, err
	}
	accessed, modified, changed, err := hostfs.Times(path, !hostfs.IsLink(info))
	if err != nil {
		return nil, err
	}
	seconds := func(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())*1e-9 }
	perms := hostfs.PermsOf(info)
	user, group := perms.Names()
	result := data.NewMap(
		"inode", info.Sys().(*syscall.Stat_t).Ino, "uid", perms.User.Number.Value, "gid", perms.Group.Number.Value, "group", group, "user", user,
		"atime", seconds(accessed), "mtime", seconds(modified), "ctime", seconds(changed), "size", info.Size(), "mode", perms.Mode.String(),
	)
	if a.HashType != "" {
		sum, err := fetch.SumOfFile(a.HashType, path)
		if err != nil {
			return nil, err
		}
		result.Set("sum", sum.Hex)
	}
	name, _ := typeOf(info)
	result.Set("type", name)
	target, err := filepath.Abs(path)
	if a.FollowSymlinks {
		target, err = realPath(path)
	}
	result.Set("target", target)
	return result, err
}

// typeOf names a file's type as file.stats and file.find do.
func typeOf(info fs.FileInfo) (name, letter string) {
	switch info.Mode().Type() {
	case fs.ModeDir:
		return "dir", "d"
	case fs.ModeSymlink:
		return "link", "l"
	case fs.ModeNamedPipe:
		return "pipe", "p"
	case fs.ModeSocket:
		return "socket", "s"
	case fs.ModeDevice:
		return "block", "b"
	case fs.ModeDevice | fs.ModeCharDevice:
		return "char", "c"
	}
	return "file", "f"
}

// getUser returns the user that owns a file.
func getUser(_ context.Context, _ *module.Env, a statArgs) (data.Value, error) {
	perms, err := a.perms()
	return hostfs.UserName(perms.User.Number.Value), err
}

// getGroup returns the group that owns a file.
func getGroup(_ context.Context, _ *module.Env, a statArgs) (data.Value, error) {
	perms, err := a.perms()
	return hostfs.GroupName(perms.Group.Number.Value), err
}

// getUID returns the number of the user that owns a file.
func getUID(_ context.Context, _ *module.Env, a statArgs) (int, error) {
	perms, err := a.perms()
	return perms.User.Number.Value, err
}

// getGID returns the number of the group that owns a file.
func getGID(_ context.Context, _ *module.Env, a statArgs) (int, error) {
	perms, err := a.perms()
	return perms.Group.Number.Value, err
}

// getMode returns a file's permissions, as four octal digits.
func getMode(_ context.Context, _ *module.Env, a statArgs) (string, error) {
	perms, err := a.perms()
	return perms.Mode.String(), err
}

type hashArgs struct {
	Path string `arg:"path,required"` // The file's path.
	Form string `arg:"form"`          // The type of hash, from md5 to sha512.

	_ struct{} `inert:"chunk_size"`
}

// getHash returns the hash of a file.
func getHash(_ context.Context, _ *module.Env, a hashArgs) (string, error) {
	sum, err := fetch.SumOfFile(a.Form, hostfs.Expand(a.Path))
	return sum.Hex, err
}

type checkHashArgs struct {
	Path     string `arg:"path,required"`      // The file's path.
	FileHash string `arg:"file_hash,required"` // The hash, as hex digits or TYPE=DIGITS.
}

// checkHash reports whether a file has a hash.
func checkHash(_ context.Context, _ *module.Env, a checkHashArgs) (bool, error) {
	want, err := fetch.ParseSum(a.FileHash)
	if err != nil {
		return false, err
	}
	have, err := fetch.SumOfFile(want.Type, hostfs.Expand(a.Path))
	return have == want, err
}

type userArgs struct {
	User hostfs.Account `arg:"user"` // The user; the present one unless given.
}

type groupArgs struct {
	Group hostfs.Account `arg:"group"` // The group.
}

type uidArgs struct {
	UID int `arg:"uid,required"` // The user's number.
}

type gidArgs struct {
	GID int `arg:"gid,required"` // The group's number.
}

// userToUID returns a user's number, or "" if there is no such user.
func userToUID(_ context.Context, _ *module.Env, a userArgs) (data.Value, error) {
	owner, err := hostfs.Resolve(a.User, hostfs.Account{}, false)
	if errors.Is(err, account.ErrUnknown) {
		return "", nil
	}
	return owner.User.Number.Or(os.Geteuid()), err
}

// groupToGID returns a group's number, or "" if there is no such group.
func groupToGID(_ context.Context, _ *module.Env, a groupArgs) (data.Value, error) {
	owner, err := hostfs.Resolve(hostfs.Account{}, a.Group, false)
	if errors.Is(err, account.ErrUnknown) || !a.Group.Given() {
		return "", nil
	}
	return owner.Group.Number.Value, err
}

// uidToUser returns a user's name, or the number if it has none.
func uidToUser(_ context.Context, _ *module.Env, a uidArgs) (data.Value, error) {
	return hostfs.UserName(a.UID), nil
}

// gidToGroup returns a group's name, or the number if it has none.
func gidToGroup(_ context.Context, _ *module.Env, a gidArgs) (data.Value, error) {
	return hostfs.GroupName(a.GID), nil
}
