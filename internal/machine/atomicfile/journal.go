package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The journal has one file, an entry, for each write in place that is under way. Its writer holds
// a lock on it, so an entry without one was left by a run that was killed. It lies in a directory that only
// this user can enter, never beside the file, where others might plant one.
//
// An entry is these two lines, the new content, and the old content.
const (
	entryKind    = "xssh draft "
	entryVersion = entryKind + "1"
	entryHeader  = "%q inode %d owner %d offset %d lead %d new %d old %d\n"
	entrySuffix  = ".draft"
)

// journalDirs returns the places for the journal. There are several, since a disk may be full or a name taken.
func journalDirs() []string {
	parents := []string{"/var/tmp", "/var/lib", os.Getenv("HOME"), "/tmp", "/dev/shm"}
	if chosen := os.Getenv("XSSH_STATE_DIR"); chosen != "" {
		parents = []string{chosen}
	}
	var dirs []string
	for _, parent := range parents {
		if dir := filepath.Join(parent, fmt.Sprint(".xssh-drafts-", os.Geteuid())); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// record puts a change into the journal, by choice where a reboot spares it.
func record(c *change, file *os.File) (entry *draft, err error) {
	if c.path, err = filepath.Abs(c.path); err != nil {
		return nil, err
	}
	if c.inode, c.owner, c.lead, err = identify(file, c.offset); err != nil {
		return nil, err
	}
	var errs []error
	for _, volatile := range []bool{false, true} {
		for _, dir := range journalDirs() {
			if inMemory(filepath.Dir(dir)) != volatile {
				continue
			}
			if entry, err = recordIn(dir, c, file); err == nil {
				return entry, nil
			}
			errs = append(errs, fmt.Errorf("%s: %w", dir, cause(err)))
		}
	}
	return nil, errors.Join(errs...)
}

func recordIn(dir string, c *change, file *os.File) (*draft, error) {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if !IsPrivateDir(dir) {
		return nil, errors.New("it is not this user's private directory")
	}
	entry, err := createDraft(filepath.Join(dir, rand.Text()+entrySuffix), 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(entry.file.Fd()), syscall.LOCK_EX); err == nil {
		header := fmt.Appendf(nil, entryVersion+"\n"+entryHeader, c.path, c.inode, c.owner, c.offset, c.lead, len(c.new), c.oldSize)
		_, err = io.Copy(entry.file, io.MultiReader(bytes.NewReader(header), bytes.NewReader(c.new)))
	}
	if err == nil {
		_, err = io.CopyN(entry.file, io.NewSectionReader(file, c.offset, int64(c.oldSize)), int64(c.oldSize))
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the file shrank while it was read")
	}
	if err == nil {
		err = entry.publish()
	}
	if err == nil {
		err = SyncDir(dir)
	}
	if err != nil {
		entry.discard()
		return nil, err
	}
	return entry, nil
}

func identify(file *os.File, offset int64) (inode uint64, owner, lead uint32, err error) {
	info, err := file.Stat()
	if err != nil {
		return 0, 0, 0, err
	}
	before := make([]byte, min(offset, 4096))
	if _, err = file.ReadAt(before, offset-int64(len(before))); errors.Is(err, io.EOF) {
		err = nil // it has shrunk, which the checksum shows
	}
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Uid, crc32.ChecksumIEEE(before), err
}

// claim locks an entry, or returns nil if it has gone or its writer is alive.
func claim(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, syscall.EROFS) {
		file, err = os.Open(name)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		if _, err := os.Lstat(name); err == nil {
			return file, nil
		}
	}
	return nil, file.Close()
}

// errUnwritten is for an entry that was cut short itself, so that its change was never begun.
var errUnwritten = errors.New("the draft is incomplete")

// readEntry returns the change in an entry, or nil if it is not one that a killed run has left.
func readEntry(name string) (*change, error) {
	file, err := claim(name)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	version, content, ended := bytes.Cut(content, []byte("\n"))
	if ended && string(version) != entryVersion && strings.HasPrefix(string(version), entryKind) {
		return nil, fmt.Errorf("%s holds a write that a newer xssh did not finish", name)
	}
	header, content, _ := bytes.Cut(content, []byte("\n"))
	var c change
	var newSize, oldSize uint
	_, err = fmt.Sscanf(string(header)+"\n", entryHeader, &c.path, &c.inode, &c.owner, &c.offset, &c.lead, &newSize, &oldSize)
	if err != nil || c.offset < 0 || newSize > uint(len(content)) || oldSize != uint(len(content))-newSize {
		return nil, errUnwritten
	}
	c.new, c.old, c.oldSize = content[:newSize], content[newSize:], int(oldSize)
	return &c, nil
}
