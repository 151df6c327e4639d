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
func createUnnamed(folder string, perm fs.FileMode) *os.File {
	if !procMounted() {
		return nil
	}
	fd, err := unix.Open(folder, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(perm))
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), folder)
}

func link(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(file.Fd())), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// copyAttributes carries over extended attributes, which include the SELinux label and the ACL.
func copyAttributes(from string, to *os.File) error {
	size, err := unix.Llistxattr(from, nil)
	if err != nil || size == 0 {
		return nil //nolint:nilerr // the filesystem has none
	}
	const largest = 64 << 10 // the kernel's limit on the list, and on each value
	names, value, present := make([]byte, largest), make([]byte, largest), make([]byte, largest)
	if size, err = unix.Llistxattr(from, names); err != nil {
		return fmt.Errorf("cannot list the attributes of %s: %w", from, err)
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm":
			continue // these vouch for the old content
		}
		length, err := unix.Lgetxattr(from, name, value)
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
