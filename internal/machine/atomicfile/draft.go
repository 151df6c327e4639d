package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// draft is the new file, before it takes the old one's place.
type draft struct {
	file  *os.File
	name  string
	named bool // where the system allows it, a draft has no name until it is complete
}

func newDraft(dir, suffix string, perm fs.FileMode) (*draft, error) {
	Sweep(dir)
	return createDraft(TemporaryIn(dir)+suffix, perm)
}

func createDraft(name string, perm fs.FileMode) (*draft, error) {
	d := &draft{name: name}
	if d.file = createUnnamed(filepath.Dir(name), perm); d.file != nil {
		return d, nil
	}
	var err error
	d.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	d.named = err == nil
	return d, err
}

// publish puts the draft on the disk, under its name.
func (d *draft) publish() error {
	if err := d.file.Sync(); err != nil {
		return err
	}
	if !d.named {
		if err := link(d.file, d.name); err != nil {
			return fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(d.name), err)
		}
		d.named = true
	}
	return nil
}

// finish publishes the draft, and leaves it open for reading only: a program that is open for writing cannot be run.
func (d *draft) finish() error {
	if err := d.publish(); err != nil {
		return err
	}
	written, err := d.file.Stat()
	if err = errors.Join(err, d.file.Close()); err != nil {
		return err
	}
	if d.file, err = os.OpenFile(d.name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); errors.Is(err, fs.ErrPermission) {
		return nil // its mode forbids that, which matters only if it cannot be renamed
	} else if err != nil {
		return err
	}
	if opened, err := d.file.Stat(); err != nil || !os.SameFile(written, opened) {
		return fmt.Errorf("something else replaced the new file in %s", filepath.Dir(d.name))
	}
	return nil
}

func (d *draft) discard() {
	if d.named {
		_ = os.Remove(d.name)
		d.named = false
	}
	_ = d.file.Close()
}

const (
	temporaryPrefix = "xssh-1-" // the number is the version of the name's format
	randomLength    = 12
)

// processTable names the set of processes in which a process id means something: a directory may be shared by hosts or containers.
var processTable = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(host+namespace)))
})

// TemporaryIn returns a hidden name in a directory that nobody can guess. It tells [Sweep] which process chose it.
func TemporaryIn(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(".%s%s-%d-%s", temporaryPrefix, processTable(), os.Getpid(), rand.Text()[:randomLength]))
}

// MemberPrefix starts the name under which a member of an archive is first written.
const MemberPrefix = ".xssh-extract-"

// IsTemporary reports whether a name is that of a file which xssh has not finished: one of [TemporaryIn], or an archive's member.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, "."+temporaryPrefix) || strings.HasPrefix(name, MemberPrefix)
}

var swept sync.Map // of directories

// Sweep removes the temporary files that killed runs have left in a directory, once in a run.
// It is for those who are about to write there, so that a run which changes nothing reads no directory.
func Sweep(dir string) {
	if _, done := swept.LoadOrStore(dir, nil); done {
		return
	}
	opened, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer opened.Close()
	remove := os.Remove
	// Anyone else who may write here could give a temporary name to a tree that they may not delete.
	if info, err := opened.Stat(); err == nil && isMine(info) && info.Mode()&0o022 == 0 {
		remove = os.RemoveAll
	}
	for err == nil {
		var names []string
		names, err = opened.Readdirnames(1024)
		for _, name := range names {
			if isLeftover(dir, name) {
				_ = remove(filepath.Join(dir, name))
			}
		}
	}
}

func isLeftover(dir, name string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "."), temporaryPrefix)
	if !ok {
		return false
	}
	parts := strings.SplitN(rest, "-", 3)
	if len(parts) < 3 || len(parts[2]) < randomLength {
		return false
	}
	pid, err := strconv.Atoi(parts[1])
	if err != nil || pid <= 0 {
		return false
	}
	if parts[0] == processTable() && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return true
	}
	var stat unix.Stat_t
	return unix.Lstat(filepath.Join(dir, name), &stat) == nil && time.Since(time.Unix(stat.Ctim.Unix())) > 24*time.Hour
}

func isMine(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid()) }
