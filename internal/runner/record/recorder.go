package record

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const (
	mostPaths    = 5000      // of one change
	roomForPaths = 512 << 10 // likewise, in bytes
	longestID    = 500
	// clockTick is how long the kernel may go on giving files the same change time.
	clockTick = 5 * time.Millisecond
)

// Recorder adds the changes of one run to a record, each as its state ends, so that a run which is killed loses at most one.
type Recorder struct {
	record Record
	origin wire.Origin
	env    *module.Env
	cache  string // xssh's own, whose files are of no interest

	mu     sync.Mutex
	newest time.Time // of the change times that were recorded
	warned bool
}

// Recorder returns the recorder of a run. It touches no file until a state has changed something.
func (r Record) Recorder(origin wire.Origin, env *module.Env) *Recorder {
	return &Recorder{record: r, origin: origin, env: env, cache: env.CachePath()}
}

// Follow returns the context in which to carry out a state, and what to call with its result.
func (r *Recorder) Follow(ctx context.Context, chunk state.Chunk) (context.Context, func(state.Result)) {
	if r.origin.ID == "" { // the states belong to no job
		return ctx, func(state.Result) {}
	}
	var touched touched
	return alter.With(ctx, touched.hear), func(result state.Result) {
		changed, failed := result.Changes.Len() > 0, result.Outcome == state.Failed
		if result.Outcome == state.Pending || !changed && !failed {
			return
		}
		if paths := touched.changed(r.cache); changed || len(paths) > 0 {
			r.add(chunk, paths, failed)
		}
	}
}

func (r *Recorder) add(chunk state.Chunk, paths map[string]status, failed bool) {
	hide, id := r.env.Secrets.Hide, chunk.Low.Text("__id__")
	change := Change{
		Run: r.origin.ID, Time: time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), Function: r.origin.Function,
		User: r.origin.User, Controller: r.origin.Controller, Commit: r.origin.Commit, Dirty: r.origin.Dirty,
		ID: hide(id), State: chunk.Function(), SLS: hide(chunk.Low.Text("__sls__")), Failed: failed, Paths: map[string]Stamp{},
	}
	if chunk.IDPos.File != "" {
		change.Line = hide(chunk.IDPos.String())
	}
	for _, sls := range r.origin.Remotes {
		if sls.SLS == chunk.Low.Text("__sls__") && sls.Saltenv == chunk.Low.Text("__env__") {
			change.Remote, change.RemoteCommit = sls.Remote, sls.Commit
		}
	}
	// An id that is also the name may be a command line, with a password that no pillar has made known as one.
	if end := strings.IndexAny(change.ID, " \t\n="); end >= 0 && len(paths) == 0 && id == chunk.Low.Text("name") {
		change.ID = change.ID[:end] + " ..."
	}
	change.ID = change.ID[:min(len(change.ID), longestID)]

	r.mu.Lock()
	defer r.mu.Unlock()
	room := roomForPaths
	for _, path := range slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		now := paths[path]
		if room -= len(path) + len(now.stamp); room < 0 || len(change.Paths) == mostPaths {
			change.MorePaths++
			continue
		}
		if change.Paths[hide(path)] = now.stamp; now.changed.After(r.newest) {
			r.newest = now.changed
		}
	}
	if err := r.record.Add(change); err != nil && !r.warned {
		r.warned = true
		first, _, _ := strings.Cut(err.Error(), "\n")
		r.env.Log.Warn("the host's history could not be written, so file.blame will not know of this run: " + first)
	}
}

// Close returns once a new edit of a recorded file is sure to get another change time.
func (r *Recorder) Close() {
	if !r.newest.IsZero() {
		time.Sleep(min(clockTick, time.Until(r.newest.Add(clockTick))))
	}
}

// touched is the paths that one state has announced, each as it was before.
type touched struct {
	mu     sync.Mutex
	before map[string]status
	trees  map[string]bool
}

func (t *touched) hear(change alter.Change) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before == nil {
		t.before, t.trees = map[string]status{}, map[string]bool{}
	}
	for _, path := range change.Paths {
		if _, known := t.before[path]; !known {
			t.before[path] = statusOf(path)
		}
		if change.Kind == alter.Tree {
			t.trees[path] = true
		}
	}
	return nil
}

// changed returns the paths that are no longer as they were, but for those in xssh's cache.
func (t *touched) changed(cache string) map[string]status {
	t.mu.Lock()
	defer t.mu.Unlock()
	paths, realDirs := map[string]status{}, map[string]string{}
	for path, before := range t.before {
		now := statusOf(path)
		if now == before || hostfs.Within(path, cache) {
			continue
		}
		clean, _ := hostfs.Absolute(path) // it is absolute already
		dir := filepath.Dir(clean)
		if realDirs[dir] == "" {
			realDirs[dir] = hostfs.RealName(dir + "/")
		}
		name := filepath.Join(realDirs[dir], filepath.Base(clean))
		if paths[name] = now; t.trees[path] {
			_ = filepath.WalkDir(name, func(below string, _ fs.DirEntry, _ error) error { // what cannot be read is left out
				paths[below] = statusOf(below)
				return nil
			})
		}
	}
	return paths
}
