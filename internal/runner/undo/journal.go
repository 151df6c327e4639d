package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
)

// Journal is what one run has saved. It is built from its records in the same way as they are written and when they are read.
type Journal struct {
	ID string

	file    *os.File // nil until there is something to keep
	size    int64    // of the records in the file
	pending []byte   // records that follow those

	states    []*State // by number, from 1
	entries   map[key]*entry
	order     []*entry
	byInode   map[inode]*image // the regular files that were saved
	reactions map[string]*reaction
	withheld  map[string]*data.Map // the declarations with a secret, which only the run itself has
	mark      string
	written   time.Time // when it was last written, if it was read from the disk
}

type key struct{ setting, name string }

// entry is a path or a setting that the run has touched.
type entry struct {
	key
	first         *State
	before, after *image // names of one file share their before
	changed       bool   // by the run; that stays so while it is put back
}

func newJournal(id string) *Journal {
	return &Journal{ID: id, entries: map[key]*entry{}, byInode: map[inode]*image{}, reactions: map[string]*reaction{}, withheld: map[string]*data.Map{}}
}

func (j *Journal) at(path string) *entry { return j.entries[key{name: path}] }

// add takes in a record, which is stored by the next flush.
func (j *Journal) add(r record) {
	line, _ := json.Marshal(r) // all its types can be encoded
	j.pending = append(append(j.pending, line...), '\n')
	_ = j.apply(r) // only a record from the disk can be wrong
}

// flush writes the pending records. After an error they are still pending, and overwrite what got through.
func (j *Journal) flush() error {
	if _, err := j.file.WriteAt(j.pending, j.size); err != nil {
		return err
	}
	j.size, j.pending = j.size+int64(len(j.pending)), j.pending[:0]
	return nil
}

var errRecord = errors.New("the journal holds a damaged record")

func (j *Journal) apply(r record) error {
	known := func(number int) bool { return number > 0 && number <= len(j.states) }
	switch {
	case r.State != nil && r.State.Number == len(j.states)+1:
		j.states = append(j.states, r.State)
	case r.Reaction != nil && known(r.Reaction.State):
		if j.reactions[r.Reaction.Tag] == nil {
			j.reactions[r.Reaction.Tag] = r.Reaction
		}
		s := j.states[r.Reaction.State-1]
		s.reactions = append(s.reactions, j.reactions[r.Reaction.Tag])
	case r.Before != nil && known(r.Before.State):
		return j.applyBefore(r.Before)
	case r.After != nil && r.After.Is != nil && j.entries[r.After.key()] != nil:
		e := j.entries[r.After.key()]
		e.after, e.changed = r.After.Is, e.changed || !e.before.identical(r.After.Is)
	case r.Done != nil && known(r.Done.State):
		s := j.states[r.Done.State-1]
		s.Lasting, s.busy, s.trees = r.Done.Lasting, false, nil
	case r.Mark != "":
		if j.mark = r.Mark; r.Mark == markSettled {
			for _, s := range j.states {
				s.busy, s.trees = false, nil
			}
		}
	case r.Content <= 0:
		return errRecord
	}
	return nil
}

func (s *subject) key() key { return key{s.Setting, string(s.Name)} }

func (j *Journal) applyBefore(saved *subject) error {
	s, e, was := j.states[saved.State-1], j.entries[saved.key()], saved.Is
	if saved.Setting == "" && !filepath.IsAbs(string(saved.Name)) || e == nil && was == nil {
		return errRecord
	}
	if was != nil && was.isFile() {
		// The first sight of a file has its attributes. A later one, by any name, may add its content.
		if earlier := j.byInode[was.Inode]; earlier != nil && (earlier.Links > 1 || earlier.SHA256 == "") {
			if earlier.SHA256 == "" && was.SHA256 != "" {
				earlier.Size, earlier.SHA256, earlier.At = was.Size, was.SHA256, was.At
			}
			was = earlier
		} else {
			j.byInode[was.Inode] = was
		}
	}
	switch {
	case e == nil:
		e = &entry{key: saved.key(), first: s, before: was}
		j.entries[e.key], j.order = e, append(j.order, e)
	case was != nil && e.before.lacksContent():
		e.before = was // a command has replaced the file since its attributes were saved
	}
	e.after = nil
	if s.touched, s.busy = append(s.touched, e), true; saved.Tree {
		if s.trees == nil {
			s.trees = map[string]bool{}
		}
		s.trees[e.name] = true
	}
	return nil
}

// changedAnything is false for a run that left all as it was, or only did what cannot be undone.
func (j *Journal) changedAnything() bool {
	return slices.ContainsFunc(j.order, func(e *entry) bool { return e.changed })
}

// readJournal passes over a last record that was cut short: its change was never begun.
func readJournal(path, id string) (_ *Journal, err error) {
	j := newJournal(id)
	if j.file, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	info, err := j.file.Stat()
	if err == nil {
		j.written = info.ModTime()
		err = j.readRecords(info.Size())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", path, err), j.file.Close())
	}
	return j, nil
}

func (j *Journal) readRecords(end int64) error {
	in := bufio.NewReader(io.NewSectionReader(j.file, 0, end))
	switch version, err := in.ReadString('\n'); {
	case version == journalVersion+"\n":
		j.size = int64(len(version))
	case err != nil:
		return nil //nolint:nilerr // it was cut short before anything was saved
	case strings.HasPrefix(version, journalKind):
		return errors.New("was written by a later release of xssh")
	default:
		return errors.New("is damaged at its start")
	}
	for j.size < end {
		var r record
		line, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("cannot be read: %w", err)
		}
		next := j.size + int64(len(line))
		if err != nil || json.Unmarshal(line, &r) != nil || r.Content > end-next || j.apply(r) != nil {
			return j.tornOrDamaged(end)
		}
		if j.size = next + max(r.Content, 0); r.Content > 0 {
			in.Reset(io.NewSectionReader(j.file, j.size, end-j.size))
		}
	}
	return nil
}

// tornOrDamaged judges a record that cannot be read. In a journal that ends with a mark it is no sign of a cut.
func (j *Journal) tornOrDamaged(end int64) error {
	tail := make([]byte, min(end, 32))
	if _, err := j.file.ReadAt(tail, end-int64(len(tail))); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if bytes.Contains(tail, []byte("\n{\"mark\":")) && bytes.HasSuffix(tail, []byte("}\n")) {
		return fmt.Errorf("is damaged at byte %d", j.size)
	}
	return nil
}

// Close leaves the journal on the disk.
func (j *Journal) Close() {
	if j.file != nil {
		_ = j.file.Close() // what mattered has been synced
	}
}
