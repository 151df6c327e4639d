package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Recorder saves what one run replaces. A run that changes nothing leaves the disk alone.
type Recorder struct {
	env   *module.Env
	store Store

	mu      sync.Mutex
	journal *Journal
	earlier []kept
	placed  bool // the journal's name would survive a crash
	guarded bool // the firewall is saved before the first state that runs programs
}

// NewRecorder starts a run's journal. With guarded it also saves the settings by which a command could bar a login.
func NewRecorder(env *module.Env, store Store, id string, guarded bool) *Recorder {
	j := newJournal(id)
	j.pending = []byte(journalVersion + "\n")
	return &Recorder{env: env, store: store, journal: j, guarded: guarded}
}

// write stores the pending records, and with sync returns once they would survive a crash.
func (r *Recorder) write(sync bool) error {
	if err := r.makeRoom(0); err != nil {
		return err
	}
	j := r.journal
	if err := j.flush(); err != nil || !sync {
		return err
	}
	if err := syncData(j.file); err != nil || r.placed {
		return err
	}
	dir := filepath.Dir(j.file.Name())
	err := atomicfile.SyncDir(dir)
	if r.placed = err == nil; len(r.earlier) == 0 {
		_ = atomicfile.SyncDir(filepath.Dir(dir)) // which this user need not be able to read
	}
	return err
}

// makeRoom opens the journal, and drops earlier runs if that lets so many more bytes fit.
func (r *Recorder) makeRoom(more int64) (err error) {
	j := r.journal
	need := j.size + int64(len(j.pending)) + more
	if need > r.store.Limit {
		return fmt.Errorf("this run would keep %d bytes, and undo_max_size allows %d", need, r.store.Limit)
	}
	if err := r.open(); err != nil {
		return err
	}
	for _, k := range r.earlier {
		need += k.size
	}
	if need > r.store.Limit {
		r.earlier, err = prune(r.earlier, keptRuns, r.store.Limit-j.size-int64(len(j.pending))-more)
	}
	return err
}

func (r *Recorder) open() (err error) {
	if r.journal.file == nil {
		r.journal.file, r.earlier, err = r.store.create(r.journal.ID)
	}
	return err
}

// Finish notes how the run has left all that it touched, and drops the oldest run.
// It returns the journal, to be closed, or nil if the run changed nothing.
func (r *Recorder) Finish(ctx context.Context) (*Journal, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j := r.journal
	err := j.settle(ctx, r.env)
	if err == nil && !j.changedAnything() && !slices.ContainsFunc(j.states, func(s *State) bool { return s.Lasting }) {
		if j.file == nil {
			return nil, nil
		}
		return nil, errors.Join(os.Remove(j.file.Name()), j.file.Close())
	}
	if openErr := r.open(); openErr != nil {
		return j, errors.Join(err, openErr)
	}
	// Not synced: without these records the journal is that of a run that was cut.
	if err = errors.Join(err, j.flush()); err != nil {
		return j, err
	}
	runs := keptRuns - 1
	if !j.changedAnything() {
		runs++
		err = os.Rename(j.file.Name(), strings.TrimSuffix(j.file.Name(), suffix)+emptySuffix)
	}
	_, pruneErr := prune(r.earlier, runs, r.store.Limit-j.size)
	return j, errors.Join(err, pruneErr)
}

// settle adds what each path and setting is now. After an error the journal stays unsettled.
func (j *Journal) settle(ctx context.Context, env *module.Env) error {
	var errs []error
	for _, e := range j.order {
		now, err := j.present(ctx, env, e)
		if errs = append(errs, err); err == nil {
			j.addAfter(e, now)
		}
	}
	err := errors.Join(errs...)
	if err == nil {
		j.add(record{Mark: markSettled})
	}
	return err
}

func (j *Journal) addAfter(e *entry, now *image) {
	j.add(record{After: &subject{Setting: e.setting, Name: text(e.name), Is: now}})
}

// present returns what a path or setting is now.
func (j *Journal) present(ctx context.Context, env *module.Env, e *entry) (*image, error) {
	if e.setting != "" {
		return readSetting(ctx, env, e.key)
	}
	if e.before.lacksContent() {
		return look(e.name)
	}
	now, err := lookInto(e.name)
	if err != nil || !now.isDir() || e.before.isDir() {
		return now, err
	}
	children, err := os.ReadDir(e.name)
	for _, child := range children {
		if j.at(filepath.Join(e.name, child.Name())) == nil && !atomicfile.IsTemporary(child.Name()) {
			now.Others = append(now.Others, text(child.Name()))
		}
	}
	return now, err
}

func readSetting(ctx context.Context, env *module.Env, k key) (*image, error) {
	setting, known := state.SettingOf(k.setting)
	if !known {
		return nil, fmt.Errorf("a later release of xssh saved the %s", k)
	}
	value, err := setting.Read(ctx, env, k.name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", k, err)
	}
	return &image{Value: text(value)}, nil
}

func (k key) String() string { return strings.TrimSpace(k.setting + " " + k.name) }
