// Package record is a host's own account of what state runs have changed on it: who, when, by which state, and which paths.
// It holds no content, size or hash, from which a secret could be guessed. A later edit is told by a file's change time.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// The record is one file: the version line, and then a line of JSON for each Change, the oldest first.
const (
	fileName    = "changes"
	kindLine    = "xssh history "
	versionLine = kindLine + "1\n"
	// largest is the size at which the record is cut to a half.
	largest = 4 << 20
)

// Change is what one state did in one run.
type Change struct {
	Run        string `json:"run"`
	Time       string `json:"time"` // the host's, in UTC
	Function   string `json:"function"`
	User       string `json:"user"`
	Controller string `json:"controller"`
	Commit     string `json:"commit,omitempty"`
	Dirty      bool   `json:"dirty,omitempty"`

	ID     string `json:"id"`
	State  string `json:"state"`
	SLS    string `json:"sls,omitempty"`
	Line   string `json:"line,omitempty"` // FILE:LINE
	Failed bool   `json:"failed,omitempty"`
	// These are set if the SLS came from a git remote.
	Remote       string `json:"remote,omitempty"`
	RemoteCommit string `json:"remote_commit,omitempty"`

	Paths     map[string]Stamp `json:"paths,omitempty"`      // as the state left them
	MorePaths int              `json:"more_paths,omitempty"` // how many did not fit
}

// Record is the record of this user on this host. It has several places, since a disk may be full or a name taken.
type Record struct{ Dirs []string }

var errNewer = errors.New("was written by a later release of xssh")

// Add appends a change. It does not wait for the disk.
func (r Record) Add(change Change) error {
	line, err := json.Marshal(change)
	if err != nil {
		return err
	}
	var errs []error
	for _, dir := range r.Dirs {
		err := appendIn(dir, append(line, '\n'))
		if err == nil || errors.Is(err, errNewer) {
			return err
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func appendIn(dir string, line []byte) error {
	if err := atomicfile.MakePrivateDir(dir); err != nil {
		return err
	}
	// The folder is locked and not the file, since cutting replaces that. O_NONBLOCK spares Go four system calls for each.
	lock, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	path := filepath.Join(dir, fileName)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	head, last := make([]byte, len(versionLine)), make([]byte, 1)
	_, _ = file.ReadAt(head, 0) // what is too short has no version
	_, _ = file.ReadAt(last, size-1)
	switch {
	case size == 0:
		line = append([]byte(versionLine), line...)
	case string(head) != versionLine || size+int64(len(line)) > largest:
		return rewrite(path, line)
	case last[0] != '\n': // a crash or a full disk has torn the last line
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return err
}

// rewrite cuts the record, and adds a line. The last change to each path is the last to go,
// so that a command which runs every few minutes does not push out who wrote a file.
func rewrite(path string, added []byte) error {
	changes, err := read(path)
	if err != nil {
		return err
	}
	lines, isLast, seen := make([][]byte, len(changes)), make([]bool, len(changes)), map[string]bool{}
	for i, change := range slices.Backward(changes) {
		for path := range change.Paths {
			isLast[i], seen[path] = isLast[i] || !seen[path], true
		}
	}
	room := largest/2 - len(added)
	for _, wanted := range []bool{true, false} {
		for i, change := range slices.Backward(changes) {
			if isLast[i] != wanted || room <= 0 {
				continue
			}
			line, _ := json.Marshal(change) // it was read from JSON
			lines[i] = append(line, '\n')
			room -= len(lines[i])
		}
	}
	text := slices.Concat([]byte(versionLine), bytes.Join(lines, nil), added)
	return atomicfile.Write(path, bytes.NewReader(text), atomicfile.Private())
}

// Changes returns all that is recorded, the oldest first.
func (r Record) Changes() ([]Change, error) {
	var all []Change
	for _, dir := range r.Dirs {
		if !atomicfile.IsPrivateDir(dir) {
			continue
		}
		changes, err := read(filepath.Join(dir, fileName))
		if err != nil {
			return nil, err
		}
		// Within one file the order holds even if the clock was set back.
		merging := len(all) > 0 && len(changes) > 0
		if all = append(all, changes...); merging {
			slices.SortStableFunc(all, func(a, b Change) int { return cmp.Compare(a.Time, b.Time) })
		}
	}
	return all, nil
}

// read passes over a line that is torn.
func read(path string) (changes []Change, _ error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		var change Change
		if strings.HasPrefix(line, kindLine) && strings.HasSuffix(line, "\n") && line != versionLine {
			return nil, fmt.Errorf("%s %w", path, errNewer)
		} else if json.Unmarshal([]byte(line), &change) == nil && change.Run != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}
