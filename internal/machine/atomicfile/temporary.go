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
