package unpack

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Extract unpacks an archive into a target that exists. Each file appears whole or not at all.
// It returns the members that it has put in place, also if it fails.
func Extract(ctx context.Context, archive *os.File, format Format, target *Target, options Options) (done []Entry, err error) {
	if err := target.announce(ctx, options.KeepOld); err != nil {
		return nil, err
	}
	ctx = alter.Unseen(ctx)
	options.IgnoreOwners = options.IgnoreOwners || os.Geteuid() != 0
	x := extraction{Options: options, target: target, made: map[string]bool{".": true}, owners: map[[2]string]hostfs.Perms{}}
	err = scan(archive, format, func(m member) error {
		name, err := x.Place(m.Entry)
		if err = errors.Join(err, ctx.Err()); name == "" || err != nil {
			return err
		}
		m.Name = filepath.Clean(name)
		if err := x.put(ctx, m); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		done = append(done, Entry{m.Kind, name})
		return nil
	})
	// Last, since a directory's mode may forbid writing to it, and writing changes its time.
	for _, m := range slices.Backward(x.dirs) {
		err = errors.Join(err, target.in(m.Name, func(root *os.Root, name string) error { return x.dress(ctx, m, root, name) }))
	}
	return done, err
}

type extraction struct {
	Options
	target *Target
	made   map[string]bool
	dirs   []member
	owners map[[2]string]hostfs.Perms // by user and group name
}

func (x *extraction) put(ctx context.Context, m member) error {
	if x.IgnoreModes {
		m.mode = arg.Mode{}
	}
	if m.Kind == Folder {
		// A directory that the administrator has linked in keeps its own mode and owner.
		if !x.target.Follows(m.Name) {
			x.dirs = append(x.dirs, m)
		}
		return x.makeDir(m.Name)
	}
	if err := x.makeDir(filepath.Dir(m.Name)); err != nil {
		return err
	}
	root, name, err := x.target.locate(m.Name)
	if err != nil {
		return err
	}
	if x.KeepOld {
		if _, err := root.Lstat(name); err == nil {
			return nil
		}
	}
	draft := draftOf(name)
	if err = x.create(ctx, m, root, draft); errors.Is(err, fs.ErrExist) && root.Remove(draft) == nil {
		err = x.create(ctx, m, root, draft)
	}
	if err == nil {
		err = x.noteLink(m, root, draft)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	// Renaming a hard link onto another of the same file leaves both.
	if err != nil || m.Kind == Hardlink {
		_ = root.Remove(draft)
	}
	return err
}

// draftOf returns where a file is written first. It is the same on each run, so the next one removes what a kill has left.
func draftOf(name string) string {
	return filepath.Join(filepath.Dir(name), fmt.Sprintf("%s%.8x", atomicfile.MemberPrefix, sha256.Sum256([]byte(filepath.Base(name)))))
}

func (x *extraction) makeDir(name string) error {
	if x.made[name] || x.target.Follows(name) {
		return nil
	}
	x.made[name] = true
	return x.target.in(name, func(root *os.Root, name string) error { return root.MkdirAll(name, 0o777) })
}

func (x *extraction) create(ctx context.Context, m member, root *os.Root, draft string) error {
	switch m.Kind {
	case Hardlink:
		old, err := x.rename(Entry{File, m.link}, hardlinkTargets)
		if err != nil {
			return err
		}
		return x.target.link(filepath.Clean(old), draftOf(m.Name))
	case Symlink:
		if err := root.Symlink(x.transformed(m.link, symlinkTargets), draft); err != nil {
			return err
		}
	default:
		perm := fs.FileMode(0o666)
		if m.mode.Set {
			perm = hostfs.FileMode(m.mode).Perm()
		}
		file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		if m.sparse {
			err = copySparse(file, m.content)
		} else {
			_, err = io.Copy(file, m.content)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return x.dress(ctx, m, root, draft)
}

// noteLink records a symbolic link before it gets its name. A hard link to one is one too.
func (x *extraction) noteLink(m member, root *os.Root, draft string) error {
	if m.Kind == File {
		return nil
	}
	text, err := root.Readlink(draft)
	if errors.Is(err, syscall.EINVAL) {
		return nil
	}
	dir, dirErr := filepath.EvalSymlinks(filepath.Dir(x.target.path(m.Name)))
	if err = errors.Join(err, dirErr); err != nil {
		return err
	}
	return x.target.links.Add(filepath.Join(dir, filepath.Base(m.Name)), text)
}

// copySparse leaves a hole for each block of zeros. Go's tar reader does not tell where the holes were.
func copySparse(file *os.File, content io.Reader) error {
	var zeros [4096]byte
	buffer := make([]byte, 64*len(zeros))
	for offset := int64(0); ; {
		n, err := io.ReadFull(content, buffer)
		for block := range slices.Chunk(buffer[:n], len(zeros)) {
			if !bytes.Equal(block, zeros[:len(block)]) {
				if _, err := file.WriteAt(block, offset); err != nil {
					return err
				}
			}
			offset += int64(len(block))
		}
		// Were the archive itself cut short, its reader would say so again at the next member.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return file.Truncate(offset)
		} else if err != nil {
			return err
		}
	}
}

func (x *extraction) dress(ctx context.Context, m member, root *os.Root, name string) error {
	perms, err := x.owner(m)
	if err != nil {
		return err
	}
	perms = perms.WithMode(m.mode)
	if x.MaskModes {
		// What was created has had the umask applied.
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		perms.Mode.Bits &= uint32(info.Mode().Perm())
	}
	if err := perms.Apply(ctx, root, name); err != nil || m.Kind == Symlink || x.IgnoreTimes || m.modified.IsZero() {
		return err
	}
	return setModified(ctx, root, name, m.modified)
}

// setModified is [os.Root.Chtimes], which on a 32-bit machine wraps round in 2038.
func setModified(ctx context.Context, root *os.Root, name string, when time.Time) error {
	if when.Unix() <= math.MaxInt {
		return root.Chtimes(name, time.Time{}, when)
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// By its descriptor, so that no link can lead out of the root.
	return hostfs.Touch(ctx, fmt.Sprint("/proc/self/fd/", file.Fd()), arg.Opt[float64]{}, arg.Some(float64(when.Unix())))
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
