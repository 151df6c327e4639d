package record

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Index finds the last change to a path.
type Index struct {
	changes []Change
	last    map[string]int // by path, a place in changes
	byID    map[string]map[string]Stamp
}

// NewIndex takes changes with the oldest first.
func NewIndex(changes []Change) Index {
	index := Index{changes: changes, last: map[string]int{}, byID: map[string]map[string]Stamp{}}
	for i, change := range changes {
		for path := range change.Paths {
			index.last[path] = i
		}
		if index.byID[change.ID] == nil {
			index.byID[change.ID] = map[string]Stamp{}
		}
		maps.Copy(index.byID[change.ID], change.Paths)
	}
	return index
}

// PathsOf returns all the paths that the states of an id have changed.
func (x Index) PathsOf(id string) iter.Seq[string] { return maps.Keys(x.byID[id]) }

// Touches reports whether one of a change's paths is a name, lies below it, or was removed with it inside.
func (c Change) Touches(path, name string) bool {
	name = asStored(name)
	return hostfs.Within(path, name) || c.Paths[path] == absent && hostfs.Within(name, path)
}

// Blame returns the last change to a clean, absolute path or to the file that it links to,
// and whether either has been changed since by other means. It returns nil if no change is recorded.
func (x Index) Blame(path string) (change *Change, edited bool) {
	newest := -1
	for _, name := range Names(path) {
		if at, left := x.lastTo(name); at >= 0 {
			newest, edited = max(newest, at), edited || left != statusOf(name).stamp
		}
	}
	if newest < 0 {
		return nil, false
	}
	return &x.changes[newest], edited
}

// lastTo counts the removal of a folder as a change to all that was below it.
func (x Index) lastTo(path string) (at int, left Stamp) {
	at, path = -1, asStored(path)
	for above := path; ; above = filepath.Dir(above) {
		if i, known := x.last[above]; known && i > at {
			if stamp := x.changes[i].Paths[above]; above == path || stamp == absent {
				at, left = i, stamp
			}
		}
		if above == filepath.Dir(above) {
			return at, left
		}
	}
}

// Names returns the names under which changes to a path are recorded: its own and, for a link, that of its file.
func Names(path string) []string {
	names := []string{hostfs.RealName(path)}
	if target, err := atomicfile.Resolve(path); err == nil {
		names = append(names, hostfs.RealName(filepath.Clean(target)))
	}
	return slices.Compact(names)
}

// asStored is what JSON makes of a name that is not UTF-8.
func asStored(path string) string { return strings.Map(func(r rune) rune { return r }, path) }
