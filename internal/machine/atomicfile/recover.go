package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// leftovers is what killed runs have left in the journal. It is read once in a run, and is almost always empty.
type leftovers struct {
	mu        sync.Mutex
	loaded    bool
	changes   map[string]*change // by the name of the entry
	completed []string           // the paths that Recover has completed, until Finish is called for them
}

var journal leftovers

// Recover completes the writes in place that killed runs have left, and is for the start of a run. A dry run
// completes none. The notes are for the user. After an error, a file may still be half written.
func Recover(dryRun bool) (notes []string, err error) {
	journal.mu.Lock()
	defer journal.mu.Unlock()
	swept.Clear()
	errs := []error{journal.load(!dryRun)}
	for _, name := range slices.Sorted(maps.Keys(journal.changes)) {
		path := journal.changes[name].path
		if dryRun {
			if _, torn := journal.changes[name].intended(); torn {
				notes = append(notes, "an earlier run was stopped while it wrote "+path+"; a real run completes that write")
			}
			continue
		}
		switch err := journal.finish(name); {
		case err == nil:
			journal.completed = append(journal.completed, path)
			notes = append(notes, "completed the write of "+path+", during which an earlier run was stopped")
		case errors.Is(err, errOvertaken):
			notes = append(notes, err.Error())
		case !errors.Is(err, fs.ErrNotExist):
			errs = append(errs, err)
		}
	}
	return notes, errors.Join(errs...)
}

// Interrupted reports whether a killed run's write of this file still waits for [Finish].
func Interrupted(path string) bool {
	journal.mu.Lock()
	defer journal.mu.Unlock()
	return len(journal.entriesOf(path)) > 0 || slices.ContainsFunc(journal.completed, sameFileAs(path))
}

// Intended returns the whole content that a half-written file is meant to have.
func Intended(path string) (content string, halfWritten bool) {
	journal.mu.Lock()
	defer journal.mu.Unlock()
	for _, name := range journal.entriesOf(path) {
		if content, torn := journal.changes[name].intended(); torn {
			return content, true
		}
	}
	return "", false
}

// Finish completes a killed run's write of one file, if there is any. If the file has
// been changed since, that is an error, once, so that someone looks at it.
func Finish(path string) error {
	journal.mu.Lock()
	defer journal.mu.Unlock()
	journal.completed = slices.DeleteFunc(journal.completed, sameFileAs(path))
	var errs []error
	for _, name := range journal.entriesOf(path) {
		errs = append(errs, journal.finish(name))
	}
	return errors.Join(errs...)
}

func sameFileAs(path string) func(string) bool {
	return func(other string) bool {
		first, firstErr := os.Stat(path)
		second, secondErr := os.Stat(other)
		return firstErr == nil && secondErr == nil && os.SameFile(first, second)
	}
}

func (l *leftovers) load(tidy bool) error {
	l.loaded, l.changes, l.completed = true, map[string]*change{}, nil
	var errs []error
	for _, dir := range journalDirs() {
		if !IsPrivateDir(dir) {
			continue
		}
		entries, err := os.ReadDir(dir)
		errs = append(errs, err)
		for _, entry := range entries {
			if !strings.HasSuffix(entry.Name(), entrySuffix) {
				continue
			}
			name := filepath.Join(dir, entry.Name())
			switch c, err := readEntry(name); {
			case c != nil:
				l.changes[name] = c
			case !errors.Is(err, errUnwritten):
				errs = append(errs, err)
			case tidy && olderThan(name, time.Minute): // a younger one may be about to be locked
				_ = os.Remove(name)
			}
		}
	}
	return errors.Join(errs...)
}

func olderThan(name string, age time.Duration) bool {
	info, err := os.Lstat(name)
	return err == nil && time.Since(info.ModTime()) > age
}

// add takes in an entry that this run has had to leave.
func (l *leftovers) add(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.loaded {
		_ = l.load(false)
	}
	if c, _ := readEntry(name); c != nil { // the next run's Recover reports what cannot be read
		l.changes[name] = c
	}
}

func (l *leftovers) entriesOf(path string) (names []string) {
	if !l.loaded {
		_ = l.load(false) // Recover reports what cannot be read
	}
	for name, c := range l.changes {
		if sameFileAs(path)(c.path) {
			names = append(names, name)
		}
	}
	return names
}

var errOvertaken = errors.New("something else has changed it since, so it was left as it is and may be damaged")

// finish completes the change in an entry, and removes the entry.
func (l *leftovers) finish(name string) error {
	c := l.changes[name]
	entry, err := claim(name)
	if entry == nil {
		delete(l.changes, name)
		return err
	}
	defer entry.Close()
	switch err = c.complete(); {
	case err == nil:
		delete(l.changes, name)
		return os.Remove(name)
	case errors.Is(err, errOvertaken):
		kept := strings.TrimSuffix(name, entrySuffix) + ".kept"
		delete(l.changes, name)
		return errors.Join(fmt.Errorf("an earlier run was stopped while it wrote %s, and %w; its new and old content are in %s", c.path, err, kept), os.Rename(name, kept))
	case errors.Is(err, fs.ErrNotExist) && olderThan(name, 30*24*time.Hour): // until then, its filesystem may be mounted again
		delete(l.changes, name)
		_ = os.Remove(name)
	}
	return fmt.Errorf("cannot complete the write of %s from the draft in %s: %w", c.path, name, err)
}

// examine opens the file, and returns what it holds from the offset on, and what it should hold there.
func (c *change) examine() (file *os.File, have, want []byte, err error) {
	if info, err := os.Lstat(c.path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, nil, errOvertaken
	}
	if file, err = os.OpenFile(c.path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err != nil {
		return nil, nil, nil, err
	}
	inode, owner, lead, err := identify(file, c.offset)
	if err == nil {
		have, err = io.ReadAll(io.NewSectionReader(file, c.offset, math.MaxInt64-c.offset))
	}
	want, ours := c.remainder(have)
	if err == nil && (!ours || inode != c.inode || owner != c.owner || lead != c.lead) {
		err = errOvertaken
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, nil, err
	}
	return file, have, want, nil
}

// remainder returns what should stand in place of have, which is the new content and whatever has been appended
// since. It reports whether have is something that the change could have left at all.
func (c *change) remainder(have []byte) (want []byte, ours bool) {
	if rest, ok := bytes.CutPrefix(have, c.new); ok && (len(c.new) >= len(c.old) || !bytes.HasPrefix(rest, c.old[len(c.new):])) {
		return have, true
	}
	touched := min(len(have), max(len(c.old), len(c.new)))
	for i, b := range have[:touched] {
		// After a power cut, a file that has grown may end in zeros.
		isOld := i < len(c.old) && b == c.old[i] || i >= len(c.old) && b == 0
		if !isOld && (i >= len(c.new) || b != c.new[i]) {
			// If all the old content is there, the rest is another program's, and the write never began.
			return have, bytes.HasPrefix(have, c.old) && i == len(c.old)
		}
	}
	return slices.Concat(c.new, have[touched:]), len(have) >= min(len(c.old), len(c.new))
}

func (c *change) intended() (content string, torn bool) {
	file, have, want, err := c.examine()
	if err != nil {
		return "", false
	}
	defer file.Close()
	head, err := io.ReadAll(io.NewSectionReader(file, 0, c.offset))
	return string(head) + string(want), err == nil && !bytes.Equal(have, want)
}

func (c *change) complete() error {
	examined, have, want, err := c.examine()
	if err != nil {
		return err
	}
	defer examined.Close()
	if bytes.Equal(have, want) {
		return syncIfAble(examined)
	}
	file, err := os.OpenFile(c.path, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	was, wasErr := examined.Stat()
	if is, err := file.Stat(); err != nil || wasErr != nil || !os.SameFile(was, is) {
		return errOvertaken
	}
	rest := &change{path: c.path, offset: c.offset, oldSize: len(have), new: want}
	if len(want) > len(c.new) && len(want) < len(have) {
		// What was appended has to move, which the first entry does not cover.
		entry, err := record(rest, file)
		if err != nil {
			return err
		}
		defer entry.discard()
		if err := rest.write(file, len(want)); err != nil {
			entry.named = false
			return err
		}
		return nil
	}
	return rest.write(file, len(want))
}
