package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

var procMounted = sync.OnceValue(func() bool { return unix.Access(descriptors, unix.F_OK) == nil })

// createUnnamed returns a file that vanishes with this process unless it is linked, or nil.
func createUnnamed(dir string, perm fs.FileMode) *os.File {
	if !procMounted() {
		return nil
	}
	fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, uint32(perm))
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), dir)
}

func link(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(file.Fd())), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// copyAttributes carries over extended attributes, which include the SELinux label and the ACL.
func copyAttributes(from string, to *os.File) error {
	return copyFrom(from, to,
		func(names []byte) (int, error) { return unix.Llistxattr(from, names) },
		func(name string, value []byte) (int, error) { return unix.Lgetxattr(from, name, value) })
}

// CopyAttributes gives one open file the extended attributes of another, and so its exact ACL.
func CopyAttributes(from, to *os.File) error {
	return copyFrom(from.Name(), to,
		func(names []byte) (int, error) { return unix.Flistxattr(int(from.Fd()), names) },
		func(name string, value []byte) (int, error) { return unix.Fgetxattr(int(from.Fd()), name, value) })
}

func copyFrom(from string, to *os.File, list func([]byte) (int, error), get func(string, []byte) (int, error)) error {
	// A new file inherits its directory's default ACL, which the old one may not have had.
	const acl = "system.posix_acl_access"
	if _, err := get(acl, nil); err != nil {
		if _, err := unix.Fgetxattr(int(to.Fd()), acl, nil); err == nil {
			if err := unix.Fremovexattr(int(to.Fd()), acl); err != nil {
				return fmt.Errorf("cannot keep %s free of its directory's default ACL: %w", from, err)
			}
		}
	}
	size, err := list(nil)
	if err != nil || size == 0 {
		return nil //nolint:nilerr // the filesystem has none
	}
	const largest = 64 << 10 // the kernel's limit on the list, and on each value
	names, value, present := make([]byte, largest), make([]byte, largest), make([]byte, largest)
	if size, err = list(names); err != nil {
		return fmt.Errorf("cannot list the attributes of %s: %w", from, err)
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm":
			continue // these vouch for the old content
		}
		length, err := get(name, value)
		if err == nil {
			if n, err := unix.Fgetxattr(int(to.Fd()), name, present); err == nil && bytes.Equal(present[:n], value[:length]) {
				continue
			}
			err = unix.Fsetxattr(int(to.Fd()), name, value[:length], 0)
		}
		if err != nil && !errors.Is(err, unix.ENOTSUP) && !errors.Is(err, unix.ENODATA) {
			return fmt.Errorf("cannot keep the attribute %s of %s: %w", name, from, err)
		}
	}
	return nil
}

// reserve allocates a range of a file without changing its size, where the filesystem can.
func reserve(file *os.File, offset, length int64) error {
	var before, after unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &before); err != nil {
		return err
	}
	err := unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
	if !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.EDQUOT) {
		return nil
	}
	// ext4 keeps as much as it could get, which is all that was free.
	if unix.Fstat(int(file.Fd()), &after) == nil && after.Blocks > before.Blocks {
		_ = file.Truncate(after.Size)
	}
	return err
}

// IsKernelFile reports whether a file is one of those in /proc, /sys and their like, which store nothing.
func IsKernelFile(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Blocks == 0 && uint32(stat.Type) != unix.FUSE_SUPER_MAGIC && !inMemory(path)
}

// inMemory reports whether what is stored at a path is lost at a reboot.
func inMemory(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && (uint32(stat.Type) == unix.TMPFS_MAGIC || uint32(stat.Type) == unix.RAMFS_MAGIC)
}
