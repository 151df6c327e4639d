package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

func (i *image) exists() bool       { return i.Mode != 0 }
func (i *image) kind() uint32       { return i.Mode & unix.S_IFMT }
func (i *image) isFile() bool       { return i.kind() == unix.S_IFREG }
func (i *image) isDir() bool        { return i.kind() == unix.S_IFDIR }
func (i *image) isLink() bool       { return i.kind() == unix.S_IFLNK }
func (i *image) lacksContent() bool { return i.isFile() && i.SHA256 == "" }

func (i *image) sameTime(other *image) bool {
	return i.Modified == other.Modified && i.Fraction == other.Fraction
}

// sameContent goes by the size and the time where a file was not read.
func (i *image) sameContent(other *image) bool {
	if i.kind() != other.kind() || i.Value != other.Value || i.Device != other.Device || i.Size != other.Size {
		return false
	}
	if i.lacksContent() || other.lacksContent() {
		return i.sameTime(other)
	}
	return i.SHA256 == other.SHA256
}

// equal compares all that someone could have set, but for the time.
func (i *image) equal(other *image) bool {
	return i.sameContent(other) && i.Mode == other.Mode && i.UID == other.UID && i.GID == other.GID &&
		i.Flags == other.Flags && maps.Equal(i.Attributes, other.Attributes)
}

// identical is for telling that nothing has happened to a path.
func (i *image) identical(other *image) bool {
	return i.equal(other) && i.sameTime(other) && i.sameFile(other)
}

// sameFile leaves out the device, whose number may change at a reboot.
func (i *image) sameFile(other *image) bool {
	return i.kind() == other.kind() && i.Inode.Number == other.Inode.Number && i.Inode.Born == other.Inode.Born
}

// look describes what is at a path. If the way there has come to lead through a symbolic link, nothing is.
func look(path string) (*image, error) {
	dir := filepath.Dir(path)
	info, err := os.Lstat(path)
	if hostfs.IsAbsent(err) {
		return new(image), nil
	} else if err != nil {
		return nil, err
	}
	if real, err := filepath.EvalSymlinks(dir); err != nil || real != dir {
		return new(image), err
	}
	stat := info.Sys().(*syscall.Stat_t)
	//nolint:unconvert // the types differ by platform
	i := &image{Mode: uint32(stat.Mode), UID: int(stat.Uid), GID: int(stat.Gid), Inode: inode{uint64(stat.Dev), stat.Ino, birthOf(path)}}
	_, modified, changed, err := hostfs.Times(path, false)
	if err != nil {
		return nil, err
	}
	i.Modified, i.Fraction, i.changed = modified.Unix(), int64(modified.Nanosecond()), changed.UnixNano()
	switch {
	case i.isLink():
		target, err := os.Readlink(path)
		i.Value = text(target)
		return i, err
	case i.isFile():
		i.Size, i.Links = info.Size(), int(stat.Nlink)
	case !i.isDir():
		i.Device = uint64(stat.Rdev) //nolint:unconvert // its type differs by platform
		return i, nil
	}
	i.Flags = flagsOf(path)
	i.Attributes, err = attributesOf(path)
	return i, err
}

// lookInto is look with the hash of a file's content.
func lookInto(path string) (*image, error) {
	i, err := look(path)
	if err != nil || !i.isFile() {
		return i, err
	}
	if err := i.copyTo(io.Discard, path); !errors.Is(err, fs.ErrPermission) {
		return i, err
	}
	return i, nil // its size and time will have to do
}

// copyTo reads the file that was looked at, and notes its hash.
func (i *image) copyTo(out io.Writer, path string) error {
	file, err := i.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.CopyN(io.MultiWriter(out, hash), file, i.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was read", path)
	} else if err != nil {
		return err
	}
	i.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// open makes sure that it has got what was looked at: another user may control a directory on the way.
func (i *image) open(path string, access int) (*os.File, error) {
	file, err := os.OpenFile(path, access|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil {
		//nolint:unconvert // the types differ by platform
		if stat := info.Sys().(*syscall.Stat_t); stat.Ino == i.Inode.Number && uint64(stat.Dev) == i.Inode.Device {
			return file, nil
		}
		err = errors.New(path + " was replaced meanwhile")
	}
	return nil, errors.Join(err, file.Close())
}

func (i *image) modified() time.Time { return time.Unix(i.Modified, i.Fraction) }
