package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// mostSearched bounds the search for a file's other names, which nothing but a walk can find.
const mostSearched = 200_000

// findAnchors finds, for each file with several names, one that still has it. The names that lost it are linked to that.
func (r *Rollback) findAnchors() {
	for _, e := range r.journal.order {
		if e.before.Links > 1 {
			r.names[e.before]++
			if have, err := look(e.name); err == nil && r.heirs.isStill(have, e.before) {
				r.anchors[e.before] = e.name
			}
		}
	}
	s := search{Rollback: r, wanted: map[uint64][]*image{}, visited: map[string]bool{}, left: mostSearched}
	var lost []*entry
	for _, e := range r.journal.order {
		if e.changed && r.anchors[e.before] == "" && r.names[e.before] < e.before.Links && e.before.Links > 1 {
			lost = append(lost, e)
			for _, known := range r.heirs.lineage(e.before) {
				s.wanted[known.Number] = append(s.wanted[known.Number], e.before)
			}
		}
	}
	// Other names are near as a rule, so the search widens from the lost one to the top of its filesystem.
	for _, e := range lost {
		s.started, s.current = false, e.before
		for dir := e.name; dir != "/" && r.anchors[e.before] == "" && s.left > 0; {
			dir = filepath.Dir(dir)
			s.walk(dir)
		}
	}
}

type search struct {
	*Rollback
	wanted  map[uint64][]*image
	visited map[string]bool
	left    int
	current *image // the walk ends with the directory in which this is found
	started bool
	device  uint64
}

func (s *search) walk(dir string) {
	is, err := look(dir)
	if err != nil || !is.isDir() {
		return
	}
	if !s.started {
		s.started, s.device = true, is.Inode.Device
	}
	if is.Inode.Device != s.device || s.visited[dir] {
		return
	}
	s.visited[dir] = true
	var dirs []string
	children, _ := os.ReadDir(dir) // what cannot be read is not found
	for _, child := range children {
		if s.left--; s.left < 0 {
			return
		}
		path := filepath.Join(dir, child.Name())
		if child.IsDir() {
			dirs = append(dirs, path)
		} else if info, err := child.Info(); err == nil && s.journal.at(path) == nil {
			s.consider(path, info)
		}
	}
	for _, below := range dirs {
		if s.anchors[s.current] != "" {
			break
		}
		s.walk(below)
	}
	if s.anchors[s.current] != "" {
		delete(s.visited, dir) // the search for another file may have to go on here
	}
}

func (s *search) consider(path string, info fs.FileInfo) {
	for _, want := range s.wanted[info.Sys().(*syscall.Stat_t).Ino] {
		have, err := lookInto(path)
		if err != nil || atomicfile.IsTemporary(info.Name()) || !s.heirs.isStill(have, want) {
			continue
		}
		// If it differs, it is put back too. So it must surely be the same file, and only xssh may have changed it.
		restoredSince := s.heirs.of[want.Inode.anywhere()] != nil && have.modified().UnixNano() <= s.ownTill
		if have.equal(want) || want.Inode.Born != 0 && (have.changed <= s.ownTill || restoredSince) {
			s.anchors[want] = path
		}
	}
}

// link gives the file at the anchor another name, and its old content.
func (r *Rollback) link(anchor string, at place, want *image) error {
	from, err := hostfs.OpenReal(filepath.Dir(anchor))
	if err != nil {
		return err
	}
	defer from.Close()
	original, err := look(anchor)
	if err == nil {
		err = r.unlock(anchor, original)
	}
	if err != nil {
		return err
	}
	err = withDir(place{Root: from}, func(source *os.File) error {
		return withDir(at, func(dir *os.File) error {
			return os.NewSyscallError("link", unix.Linkat(int(source.Fd()), filepath.Base(anchor), int(dir.Fd()), at.name, 0))
		})
	})
	if err != nil {
		return err
	}
	if have, err := look(at.path()); err != nil || !have.isFile() || !have.sameFile(original) {
		return errors.Join(errors.New(anchor+" was replaced meanwhile"), err)
	}
	return r.rewrite(place{from, filepath.Base(anchor)}, want, original)
}
