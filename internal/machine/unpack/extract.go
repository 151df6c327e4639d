package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Extract unpacks an archive into a folder that exists. Each file appears whole or not at all.
func Extract(ctx context.Context, archive *os.File, format Format, folder string, options Options) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	options.IgnoreOwners = options.IgnoreOwners || os.Geteuid() != 0
	x := extraction{Options: options, root: root, made: map[string]bool{".": true}, owners: map[[2]string]hostfs.Perms{}}
	err = scan(archive, format, func(m member) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return x.put(m)
	})
	// Last, since a folder's mode may forbid writing to it, and writing changes its time.
	for _, m := range slices.Backward(x.folders) {
		err = errors.Join(err, x.dress(m, m.Name))
	}
	return err
}

type extraction struct {
	Options
	root    *os.Root
	made    map[string]bool
	folders []member
	owners  map[[2]string]hostfs.Perms // by user and group name
}

func (x *extraction) put(m member) error {
	name, err := x.Place(m.Entry)
	if name == "" {
		return err
	}
	m.Name = filepath.Clean(name)
	if x.IgnoreModes {
		m.mode = arg.Mode{}
	}
	if m.Kind == Folder {
		x.folders = append(x.folders, m)
		return x.makeFolder(m.Name)
	}
	if err := x.makeFolder(filepath.Dir(m.Name)); err != nil {
		return err
	}
	if x.KeepOld {
		if _, err := x.root.Lstat(m.Name); err == nil {
			return nil
		}
	}
	temporary := atomicfile.TemporaryIn(filepath.Dir(m.Name))
	if err = x.create(m, temporary); err == nil {
		err = x.root.Rename(temporary, m.Name)
	}
	// Renaming a hard link onto another of the same file leaves both.
	if err != nil || m.Kind == Hardlink {
		_ = x.root.Remove(temporary)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return nil
}

func (x *extraction) makeFolder(name string) error {
	if x.made[name] {
		return nil
	}
	x.made[name] = true
	return x.root.MkdirAll(name, 0o777)
}

func (x *extraction) create(m member, name string) error {
	switch m.Kind {
	case Hardlink:
		target, err := x.Place(Entry{File, m.link})
		if err != nil {
			return err
		}
		return x.root.Link(target, name)
	case Symlink:
		if err := x.root.Symlink(m.link, name); err != nil {
			return err
		}
	default:
		perm := fs.FileMode(0o666)
		if m.mode.Set {
			perm = hostfs.FileMode(m.mode).Perm()
		}
		file, err := x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, m.content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return x.dress(m, name)
}

func (x *extraction) dress(m member, name string) error {
	perms, err := x.owner(m)
	if err != nil {
		return err
	}
	perms = perms.WithMode(m.mode)
	if x.MaskModes {
		// What was created has had the umask applied.
		info, err := x.root.Lstat(name)
		if err != nil {
			return err
		}
		perms.Mode.Bits &= uint32(info.Mode().Perm())
	}
	if err := perms.Apply(x.root, name); err != nil || m.Kind == Symlink || x.IgnoreTimes || m.modified.IsZero() {
		return err
	}
	return x.root.Chtimes(name, time.Time{}, m.modified)
}

// owner prefers the archive's names to its numbers, as tar does.
func (x *extraction) owner(m member) (hostfs.Perms, error) {
	if x.IgnoreOwners {
		return hostfs.Perms{}, nil
	}
	names := [2]string{m.user, m.group}
	perms, known := x.owners[names]
	if !known && !x.NumericOwner && m.user != "" {
		if user, err := account.LookupUser(m.user); err == nil {
			perms.User.Number = arg.Some(user.UID)
		} else if !errors.Is(err, account.ErrUnknown) {
			return perms, err
		}
		if group, err := account.LookupGroup(m.group); err == nil {
			perms.Group.Number = arg.Some(group.GID)
		} else if !errors.Is(err, account.ErrUnknown) {
			return perms, err
		}
		x.owners[names] = perms
	}
	if !perms.User.Number.Set {
		perms.User.Number = m.uid
	}
	if !perms.Group.Number.Set {
		perms.Group.Number = m.gid
	}
	return perms, nil
}
