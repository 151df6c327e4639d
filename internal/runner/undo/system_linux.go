package undo

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// settableFlags are the letters suScDiadAmjtTCxP of chattr, and lockingFlags its i and a.
	settableFlags = 0x2283c4ff
	lockingFlags  = 0x30
)

func birthOf(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// flagsOf returns none for a filesystem without them, and for a file that cannot be opened, whose flags cannot be set either.
func flagsOf(path string) uint32 {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	return flags & settableFlags
}

func setFlags(file *os.File, want uint32) error {
	flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(flags&^settableFlags|want))
	}
	return os.NewSyscallError("chattr", err)
}

func attributesOf(path string) (map[string]text, error) {
	if size, err := unix.Llistxattr(path, nil); err != nil || size == 0 {
		return nil, nil //nolint:nilerr // the filesystem has none
	}
	buffer := make([]byte, 64<<10) // the kernel's limit on the list, and on each value
	size, err := unix.Llistxattr(path, buffer)
	if err != nil {
		return nil, fmt.Errorf("cannot list the attributes of %s: %w", path, err)
	}
	attributes := map[string]text{}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // the kernel keeps these
			continue
		}
		if size, err := unix.Lgetxattr(path, name, buffer); err == nil {
			attributes[name] = text(buffer[:size])
		} else if !errors.Is(err, unix.ENODATA) {
			return nil, fmt.Errorf("cannot read the attribute %s of %s: %w", name, path, err)
		}
	}
	return attributes, nil
}

func setAttributes(file *os.File, have, want map[string]text) error {
	var errs []error
	for name := range have {
		if _, wanted := want[name]; !wanted && name != "security.selinux" { // a label can only be replaced
			errs = append(errs, os.NewSyscallError("remove the attribute "+name, unix.Fremovexattr(int(file.Fd()), name)))
		}
	}
	for name, value := range want {
		if present, ok := have[name]; !ok || present != value {
			errs = append(errs, os.NewSyscallError("set the attribute "+name, unix.Fsetxattr(int(file.Fd()), name, []byte(value), 0)))
		}
	}
	return errors.Join(errs...)
}

func makeNode(dir *os.File, name string, want *image) error {
	return os.NewSyscallError("mknod", unix.Mknodat(int(dir.Fd()), name, want.kind()|0o600, int(want.Device)))
}

func syncData(file *os.File) error { return os.NewSyscallError("sync", unix.Fdatasync(int(file.Fd()))) }

func syncFilesystem(dir string) error {
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	return os.NewSyscallError("sync", unix.Syncfs(int(opened.Fd())))
}
