package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
)

// Saving is the recorder's part for one state.
type Saving struct {
	*Recorder
	chunk     state.Chunk
	function  *state.Function
	reactions iter.Seq[state.Chunk]

	state   *State // nil until it begins to change the host
	unsaved bool   // it has changed a path that cannot be put back
	urgent  bool   // a pending record must reach the disk before the change
	err     error
}

// Track prepares for a state, with the declarations that react to it. That costs nothing until it changes something.
func (r *Recorder) Track(chunk state.Chunk, function *state.Function, reactions iter.Seq[state.Chunk]) *Saving {
	return &Saving{Recorder: r, chunk: chunk, function: function, reactions: reactions}
}

// Begin is for before the state's first step.
func (s *Saving) Begin(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guarded && !s.function.Is(state.InProcess) {
		if err := s.saveFirewall(ctx); err != nil {
			return s.fail(err)
		}
		s.guarded = false
	}
	if s.begin(); s.journal.file != nil && s.state.Lasting {
		_ = s.journal.flush() // only so that a run that is cut here names this state
	}
	return nil
}

func (s *Saving) begin() {
	if s.state != nil {
		return
	}
	low, hide := s.chunk.Low, s.env.Secrets.Hide
	s.state = &State{
		Number: len(s.journal.states) + 1, ID: hide(low.Text("__id__")), Name: hide(low.Text("name")), Function: s.chunk.Function(),
		SLS: low.Text("__sls__"), File: s.chunk.Pos.File, Line: s.chunk.Pos.Line, Lasting: !s.function.Is(state.Undoable),
	}
	s.journal.add(record{State: s.state})
	for chunk := range s.reactions {
		r := &reaction{State: s.state.Number, Tag: hide(chunk.Tag())}
		if s.journal.reactions[r.Tag] == nil {
			r.File, r.Line = chunk.Pos.File, chunk.Pos.Line
			low, err := jsonio.Dump(chunk.Low, jsonio.Style{})
			if r.Low = low; err != nil || !data.Equal(s.env.Secrets.HideIn(data.Clone(chunk.Low)), chunk.Low) {
				r.Low, s.journal.withheld[r.Tag] = "", chunk.Low
			}
		}
		s.journal.add(record{Reaction: r})
	}
}

// saveFirewall saves the settings that guard the host, under a state of their own.
func (s *Saving) saveFirewall(ctx context.Context) error {
	own := &State{Number: len(s.journal.states) + 1, ID: "firewall", Name: "firewall", Function: "firewall.rules"}
	s.journal.add(record{State: own})
	for kind, name := range state.Firewalls() {
		// Rules that this user cannot read, it cannot change either.
		if was, err := readSetting(ctx, s.env, key{kind, name}); err == nil {
			s.journal.add(record{Before: &subject{State: own.Number, Setting: kind, Name: text(name), Is: was}})
		}
	}
	s.journal.add(record{Done: &stateDone{State: own.Number}})
	return s.write(true)
}

func (s *Saving) fail(err error) error {
	if err == nil {
		return nil
	}
	s.err = fmt.Errorf("what it replaces cannot be saved for a rollback: %w", err)
	return s.err
}

// SaveSetting saves a setting, unless the run has done so already.
func (s *Saving) SaveSetting(ctx context.Context, kind, name string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
	saved := &subject{State: s.state.Number, Setting: kind, Name: text(name)}
	if s.journal.entries[saved.key()] == nil {
		if saved.Is, err = readSetting(ctx, s.env, saved.key()); err != nil {
			return s.fail(err)
		}
		s.urgent = true
	}
	s.journal.add(record{Before: saved})
	return s.commit()
}

func (s *Saving) commit() error {
	if err := s.write(s.urgent); err != nil {
		return s.fail(err)
	}
	s.urgent = false
	return nil
}

// sight is a path that is about to change.
type sight struct {
	path    string
	is      *image
	content bool // to be saved too
}

// Save is the [alter.Hook].
func (s *Saving) Save(change alter.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begin(); change.Lasting {
		s.unsaved = true
		return nil
	}
	tops := make([]string, len(change.Paths))
	for i, path := range change.Paths {
		tops[i] = hostfs.RealName(path)
	}
	sights, err := s.survey(change.Kind, tops)
	if err != nil {
		return s.fail(err)
	}
	// All or nothing, so that no earlier run is dropped for a change that cannot fit anyway.
	var size int64
	for _, at := range sights {
		if at.content {
			size += at.is.Size
		}
	}
	if err := s.makeRoom(size); err != nil {
		return s.fail(err)
	}
	for _, at := range sights {
		if err := s.save(at); err != nil {
			return s.fail(err)
		}
	}
	// Only now, since all that is in a tree from here on counts as the state's own.
	for _, top := range tops {
		if change.Kind == alter.Tree && s.journal.at(top) != nil {
			s.journal.add(record{Before: &subject{State: s.state.Number, Name: text(top), Tree: true}})
		}
	}
	return s.commit()
}

// survey returns all that a change reaches, each directory before what it holds.
func (s *Saving) survey(kind alter.Kind, paths []string) (sights []sight, _ error) {
	seen := map[string]bool{}
	var see func(path string, kind alter.Kind) error
	see = func(path string, kind alter.Kind) error {
		is, err := look(path)
		if err != nil {
			return err
		}
		if is.isFile() && atomicfile.IsKernelFile(path) {
			s.unsaved = true
			return nil
		}
		if dir := filepath.Dir(path); !is.exists() && !seen[dir] && !hostfs.IsDir(dir) {
			if err := see(dir, alter.Content); err != nil {
				return err
			}
		}
		seen[path] = true
		content := (kind == alter.Content || kind == alter.Tree) && s.needsContent(path, is)
		sights = append(sights, sight{path, is, content})
		if kind != alter.Tree || !is.isDir() {
			return nil
		}
		children, err := os.ReadDir(path)
		for _, child := range children {
			if err == nil && !atomicfile.IsTemporary(child.Name()) {
				err = see(filepath.Join(path, child.Name()), kind)
			}
		}
		return err
	}
	for _, path := range paths {
		if err := see(path, kind); err != nil {
			return nil, err
		}
	}
	return sights, nil
}

func (s *Saving) needsContent(path string, is *image) bool {
	if !is.isFile() {
		return false
	}
	earlier, e := s.journal.byInode[is.Inode], s.journal.at(path)
	switch {
	case earlier != nil && earlier.SHA256 == "":
		return true
	case e != nil:
		return e.before.lacksContent()
	}
	return !s.state.owns(path) && (earlier == nil || earlier.Links == 1)
}

// owns reports whether a path is in a tree that the state has replaced, all of which was saved then.
func (s *State) owns(path string) bool {
	for ; len(s.trees) > 0 && path != "/"; path = filepath.Dir(path) {
		if s.trees[path] {
			return true
		}
	}
	return false
}

func (s *Saving) save(at sight) error {
	j := s.journal
	saved := &subject{State: s.state.Number, Name: text(at.path)}
	if j.at(at.path) == nil && s.state.owns(at.path) {
		j.add(record{Before: &subject{State: saved.State, Name: saved.Name, Is: new(image)}})
	}
	if at.content {
		if err := j.addContent(at.path, at.is); err != nil {
			return err
		}
	}
	if at.content || j.at(at.path) == nil {
		// In a directory that is known to be new, nothing more is replaced by making a path.
		parent := j.at(filepath.Dir(at.path))
		saved.Is, s.urgent = at.is, s.urgent || at.is.exists() || parent == nil || parent.before.exists()
	}
	j.add(record{Before: saved})
	return nil
}

// addContent copies a file into the journal, and notes where.
func (j *Journal) addContent(path string, is *image) error {
	if is.Size == 0 {
		return is.copyTo(io.Discard, path)
	}
	if err := j.flush(); err != nil {
		return err
	}
	out := io.NewOffsetWriter(j.file, j.size)
	length, err := fmt.Fprintf(out, "{\"content\":%d}\n", is.Size)
	if err == nil {
		err = is.copyTo(out, path)
	}
	if err != nil {
		return errors.Join(err, j.file.Truncate(j.size))
	}
	is.At = j.size + int64(length)
	j.size = is.At + is.Size
	return nil
}

// Done is for after the state. It returns an error if something could not be saved, after which the run must stop.
func (s *Saving) Done(ctx context.Context, result state.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return s.err
	}
	if err := s.journal.adopt(s.state, func(string) bool { return true }); err != nil && s.err == nil {
		_ = s.fail(err)
	}
	// Nothing tells when a setting was last changed, so a run that is cut later needs to know how it was left.
	for _, e := range s.state.touched {
		if e.setting != "" && e.after == nil {
			if now, err := readSetting(ctx, s.env, e.key); err == nil {
				s.journal.addAfter(e, now)
			}
		}
	}
	acted := result.Changes.Len() > 0 || result.Outcome == state.Failed && s.err == nil
	s.journal.add(record{Done: &stateDone{State: s.state.Number, Lasting: s.unsaved || s.state.Lasting && acted}})
	if s.journal.file != nil {
		_ = s.journal.flush() // the next change tries again, and minds
	}
	return s.err
}

// adopt notes what a state has put into the trees that it replaced.
func (j *Journal) adopt(s *State, isOwn func(path string) bool) error {
	for _, tree := range slices.Sorted(maps.Keys(s.trees)) {
		is, err := look(tree)
		if err == nil && is.isDir() {
			err = hostfs.Walk(tree, func(name string, _ fs.FileInfo) error {
				if path := filepath.Join(tree, name); j.at(path) == nil && isOwn(path) {
					j.add(record{Before: &subject{State: s.Number, Name: text(path), Is: new(image)}})
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
