package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// File is a file that may lie in a folder which another user controls. No
// symbolic link that such a user could have placed is followed to reach it.
type File struct {
	Path  string
	Owner account.User // owns the file and its folder, if they have to be created
}

const largestFile = 64 << 20

func ownedByUs(info fs.FileInfo) bool {
	uid := int(info.Sys().(*syscall.Stat_t).Uid)
	return uid == 0 || uid == os.Geteuid()
}

// anchor follows a path for as long as only root and this process's user could
// have changed it. It returns the folder that it reached, and the way on from there.
func anchor(path string) (dir string, rest []string, err error) {
	dir, rest = "/", strings.Split(filepath.Clean(path)[1:], "/")
	for links := 0; links < 40; {
		next := filepath.Join(dir, rest[0])
		info, err := hostfs.Stat(next, false)
		switch {
		case err != nil:
			return "", nil, err
		case hostfs.IsLink(info) && ownedByUs(info):
			target, err := os.Readlink(next)
			if err != nil {
				return "", nil, err
			}
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			dir, rest = "/", strings.Split(filepath.Join(append([]string{target}, rest[1:]...)...)[1:], "/")
			links++
		case info == nil || !info.IsDir() || len(rest) == 1:
			return dir, rest, nil
		case !ownedByUs(info):
			return next, rest[1:], nil
		default:
			dir, rest = next, rest[1:]
		}
	}
	return "", nil, fmt.Errorf("%s: %w", path, syscall.ELOOP)
}

// open returns a folder that holds the file at some depth, and the file's name in it.
func (f File) open() (*os.Root, string, error) {
	dir, rest, err := anchor(f.Path)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, "", err
	}
	// A link made after this check can lead nowhere outside the root.
	for i := range rest {
		name := filepath.Join(rest[:i+1]...)
		if info, _ := root.Lstat(name); hostfs.IsLink(info) {
			return nil, "", errors.Join(fmt.Errorf("%s is a symbolic link that a user controls, so xssh will not follow it", filepath.Join(dir, name)), root.Close())
		}
	}
	return root, filepath.Join(rest...), nil
}

// Read returns the file's text, or "" if there is no such file.
func (f File) Read() (string, error) {
	root, name, err := f.open()
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return "", errors.Join(fmt.Errorf("%s is not a regular file of a sensible size", f.Path), err)
	}
	content, err := io.ReadAll(io.LimitReader(file, largestFile))
	return string(content), err
}

// Write sets the file's text, keeping its owner, mode and ACL. A new file, and a new folder for it, are private.
func (f File) Write(ctx context.Context, text string) error {
	if home := f.Owner.Home; home != "" && hostfs.Within(f.Path, filepath.Clean(home)) && !hostfs.IsDir(home) {
		return fmt.Errorf("the home folder %s does not exist", home)
	}
	root, name, err := f.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := alter.Before(ctx, alter.Content, filepath.Join(root.Name(), name)); err != nil {
		return err
	}
	if old, err := root.Lstat(name); err == nil {
		return replace(root, name, text, hostfs.PermsOf(old).Options())
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	private := atomicfile.Private()
	if os.Geteuid() == 0 {
		private.UID, private.GID = arg.Some(f.Owner.UID), arg.Some(f.Owner.GID)
	}
	created := f.Path
	if dir := filepath.Dir(name); !hostfs.IsDir(filepath.Join(root.Name(), dir)) {
		created = filepath.Dir(f.Path)
		if err := errors.Join(root.MkdirAll(filepath.Dir(dir), 0o755), root.Mkdir(dir, 0o700)); err != nil {
			return err
		}
		if err := root.Lchown(dir, private.UID.Or(-1), private.GID.Or(-1)); err != nil {
			return err
		}
	}
	if err := replace(root, name, text, private); err != nil || shell.Which("restorecon") == "" {
		return err
	}
	_, err = shell.Command{Argv: []string{"restorecon", "-R", created}}.Run(ctx)
	return err
}

func replace(root *os.Root, name, text string, o atomicfile.Options) error {
	top, err := root.Stat(".")
	if err != nil {
		return err
	}
	path := filepath.Join(root.Name(), name)
	if ownedByUs(top) && filepath.Dir(name) == "." {
		// In place only where no other user could have put a hard link.
		o.NoFollow, o.InPlace = true, top.Mode()&0o022 == 0
		return atomicfile.Write(path, strings.NewReader(text), o)
	}
	// From here on only descriptors count, since the user can change what a name leads to.
	old, err := root.OpenFile(name, os.O_RDWR|syscall.O_NONBLOCK, 0)
	writable := err == nil
	if !writable {
		old, err = root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return writeBeside(root, name, text, nil, o)
	} else if err != nil {
		return err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return errors.Join(fmt.Errorf("%s is not a regular file", path), err)
	}
	// A count of links can be lowered after the file is opened. The owner shows that the user could have written it anyway.
	if stat := info.Sys().(*syscall.Stat_t); writable && stat.Nlink == 1 && !ownedByUs(top) && stat.Uid == top.Sys().(*syscall.Stat_t).Uid {
		return atomicfile.Overwrite(old, path, text)
	}
	return writeBeside(root, name, text, old, hostfs.PermsOf(info).Options())
}

// writeBeside makes a new file, with the attributes of the old one if there is any, and gives it the name.
func writeBeside(root *os.Root, name, text string, old *os.File, o atomicfile.Options) error {
	temporary := atomicfile.TemporaryIn(filepath.Dir(name))
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer root.Remove(temporary)
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Chown(o.UID.Or(-1), o.GID.Or(-1))); err == nil && old != nil {
		err = atomicfile.CopyAttributes(old, file)
	}
	if err = errors.Join(err, file.Chmod(hostfs.FileMode(o.Mode)), file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(temporary, name)
}

// fileOf returns a user's file. Its path may be relative to the home, and have sshd's %h, %u and %%.
func fileOf(user, path string) (File, error) {
	owner, err := account.LookupUser(user)
	if err != nil {
		return File{}, err
	}
	if strings.Contains(strings.NewReplacer("%%", "", "%h", "", "%u", "").Replace(path), "%") {
		return File{}, fmt.Errorf("in %q, a %% must be followed by h, u or another %%", path)
	}
	path = strings.NewReplacer("%%", "%", "%h", owner.Home, "%u", user).Replace(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join("/", owner.Home, path)
	}
	return File{Path: filepath.Clean(path), Owner: owner}, nil
}

// pathOf returns the path of a file that has just been looked up, for a lock. One that was not found cannot be written either.
func pathOf(file File, err error) []string {
	if err != nil {
		return nil
	}
	return []string{file.Path}
}
