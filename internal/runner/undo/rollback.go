package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// A change follows its record at once, as a rule. Where a run was killed between the two, one that is later than this is someone else's.
const changeFollowsWithin = 10 * time.Second

// ErrNothing is matched by the error for a run that changed nothing which can be put back.
var ErrNothing = errors.New("there is nothing to undo")

// Rollback takes back one run. In a dry run it only predicts.
type Rollback struct {
	journal *Journal
	env     *module.Env
	ownTill int64 // what has not changed since this time, in nanoseconds, is as xssh left it

	restored map[*entry]error
	anchors  map[*image]string // for a file with several names, one that has it
	names    map[*image]int    // how many of those the run has touched
	heirs    heirs
	synced   int               // how many files have been, one by one
	unsynced map[uint64]string // a directory on each filesystem with files that have not
	warnings []string          // of the task under way
}

// Task is one part of a rollback, reported as a state is.
type Task struct {
	State *State
	Verb  string // stands for the function in its tag
	Do    func(context.Context) state.Result
}

// Prepare checks that a run can be taken back. Without force it refuses if anything has been changed since.
func (s Store) Prepare(ctx context.Context, env *module.Env, j *Journal, force bool) (*Rollback, error) {
	r := &Rollback{
		journal: j, env: env, ownTill: j.written.UnixNano(),
		restored: map[*entry]error{}, anchors: map[*image]string{}, names: map[*image]int{}, unsynced: map[uint64]string{},
	}
	switch {
	case j.written.IsZero():
		r.ownTill = time.Now().UnixNano()
	case j.mark == markUndoing || slices.ContainsFunc(j.states, func(s *State) bool { return s.busy }):
		r.ownTill += int64(changeFollowsWithin)
	}
	if j.mark != markSettled && !env.Test {
		j.sweep()
	}
	edited, err := r.catchUp(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(edited) > 0 && !force:
		return nil, fmt.Errorf("nothing was rolled back, as this has changed since the run %s: %s; force=True overwrites it", j.ID, abridged(edited))
	case !j.changedAnything():
		return nil, s.nothingToUndo(j, env.Test)
	}
	if err := j.checkContents(); err != nil {
		return nil, err
	}
	if env.Test {
		return r, nil
	}
	// A full disk must not hold up what may free it. A rollback that is then cut needs force.
	j.add(record{Mark: markUndoing})
	if j.file.Truncate(j.size) == nil && j.flush() == nil {
		_ = syncData(j.file)
	}
	r.heirs = s.loadHeirs(j)
	r.findAnchors()
	return r, nil
}

// sweep removes the temporary files that a run or rollback has left beside its paths, when it was killed.
func (j *Journal) sweep() {
	dirs := map[string]bool{}
	for _, e := range j.order {
		if e.setting == "" {
			dirs[filepath.Dir(e.name)] = true
		}
	}
	for dir := range dirs {
		root, err := hostfs.OpenReal(dir)
		if err != nil {
			continue
		}
		atomicfile.Sweep(dir)
		members, _ := fs.Glob(root.FS(), atomicfile.MemberPrefix+"*")
		for _, name := range members {
			_ = root.Remove(name)
		}
		_ = root.Close()
	}
}

func (s Store) nothingToUndo(j *Journal, dry bool) error {
	var lasting []string
	for _, made := range j.states {
		if made.Lasting {
			lasting = append(lasting, fmt.Sprintf("%s (%s)", made.ID, made.Function))
		}
	}
	if lasting != nil {
		return fmt.Errorf("%w in the run %s, which only did what cannot be undone: %s%s", ErrNothing, j.ID, abridged(lasting), s.hint(j.ID))
	}
	if !dry && j.file != nil {
		_ = remove(j.file.Name()) // it was cut before its first change
	}
	return fmt.Errorf("%w in the run %s, which changed nothing%s", ErrNothing, j.ID, s.hint(j.ID))
}

func abridged(names []string) string {
	const shown = 50
	if len(names) > shown {
		names = append(names[:shown:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}

// catchUp notes what each path and setting is now, and returns those that someone else has changed.
func (r *Rollback) catchUp(ctx context.Context) (edited []string, _ error) {
	j, cut := r.journal, r.journal.mark != markSettled
	for _, s := range j.states {
		if err := j.adopt(s, r.isOwn); err != nil {
			return nil, err
		}
	}
	for _, e := range j.order {
		setting, _ := state.SettingOf(e.setting)
		if e.after != nil && !e.changed && !setting.Volatile {
			continue
		}
		now, err := j.present(ctx, r.env, e)
		if err != nil {
			// With force, its own task tries again, and fails alone.
			edited, e.changed, e.after = append(edited, fmt.Sprintf("%s (perhaps: %v)", e, err)), true, cmp.Or(e.after, new(image))
			continue
		}
		var known []text
		if e.after != nil {
			known = e.after.Others
		}
		for _, name := range now.Others {
			if path := filepath.Join(e.name, string(name)); !slices.Contains(known, name) && (e.after != nil || !r.isOwn(path)) {
				edited = append(edited, path)
			}
		}
		switch {
		case e.after != nil && e.after.equal(now):
			continue
		case e.before.equal(now), setting.Volatile:
		case e.setting != "" && (e.after == nil || j.mark == markUndoing):
		case e.setting == "" && cut && (now.changed <= r.ownTill || atomicfile.Interrupted(e.name)):
		default:
			edited = append(edited, e.String())
		}
		j.addAfter(e, now)
	}
	return edited, nil
}

func (r *Rollback) isOwn(path string) bool {
	is, err := look(path)
	return err == nil && is.changed <= r.ownTill
}

// Tasks returns the work in its order: the states backwards, and then what had to wait for all files, such as starting a service.
func (r *Rollback) Tasks() []Task {
	var tasks, later []Task
	reacting := map[string]bool{}
	for _, reaction := range r.reactionsDue() {
		tag, _ := outcome.ParseTag(reaction.Tag)
		reacting[tag.Function+" "+tag.ID] = true
	}
	owned := map[*State][]*entry{}
	for _, e := range r.journal.order {
		if e.changed {
			owned[e.first] = append(owned[e.first], e)
		}
		if setting, _ := state.SettingOf(e.setting); e.changed && setting.Resume != nil {
			later = append(later, Task{e.first, "resumed", func(ctx context.Context) state.Result { return r.resume(ctx, e, setting) }})
		}
	}
	for _, s := range slices.Backward(r.journal.states) {
		if owned[s] != nil {
			tasks = append(tasks, Task{s, "restored", func(ctx context.Context) state.Result { return r.undo(ctx, owned[s]) }})
		}
		if s.Lasting && !reacting[s.Function+" "+s.ID] {
			tasks = append(tasks, Task{s, "not_undone", func(context.Context) state.Result {
				said := fmt.Sprintf("What %s (%s) did cannot be undone", s.ID, s.Function)
				if owned[s] != nil {
					said += ", apart from the files that it wrote itself"
				}
				return state.Result{Outcome: state.Succeeded, Comment: said, Warnings: []string{said}}
			}})
		}
	}
	tasks = append(tasks, Task{&State{ID: "rollback", Name: r.journal.ID, Function: "rollback"}, "run", r.conclude})
	return append(tasks, later...)
}

// undo restores what a state was the first to touch. It goes on after a failure, so as to leave as little as it can.
func (r *Rollback) undo(ctx context.Context, entries []*entry) state.Result {
	result, faults := state.Result{Outcome: state.Succeeded, Changes: new(data.Map)}, []string(nil)
	r.warnings = nil
	for _, e := range slices.Backward(entries) {
		what := "restored"
		if e.setting == "" && !e.before.exists() {
			what = "removed"
		}
		switch err := r.restore(ctx, e); {
		case errors.Is(err, errStays):
			r.warnings = append(r.warnings, e.name+" "+err.Error())
		case err != nil:
			faults = append(faults, fmt.Sprintf("Could not restore %s: %v", e, err))
		default:
			result.Changes.Set(e.String(), what)
		}
	}
	result.Warnings, result.Comment = r.warnings, "Undid "+entries[0].first.Function
	switch {
	case faults != nil:
		result.Outcome, result.Comment = state.Failed, strings.Join(faults, "\n")
	case result.Changes.Len() == 0:
		result.Comment = "Could not undo " + entries[0].first.Function
	case r.env.Test:
		result.Outcome, result.Comment = state.Pending, "Would undo "+entries[0].first.Function
	}
	return result
}

// conclude gives directories their times and files their locks, once nothing more happens to them.
func (r *Rollback) conclude(ctx context.Context) state.Result {
	if r.env.Test {
		return state.Result{Outcome: state.Succeeded, Comment: "This would roll back the run " + r.journal.ID}
	}
	var errs []error
	dirs := map[string]bool{}
	for _, e := range slices.Backward(r.journal.order) {
		if err, done := r.restored[e]; done && err == nil && e.setting == "" {
			dirs[filepath.Dir(e.name)] = true
			if e.before.isDir() || e.before.Flags&lockingFlags != 0 {
				errs = append(errs, finish(e))
			}
		}
	}
	// The journal is about to go, so all has to be on the disk.
	for _, dir := range r.unsynced {
		errs = append(errs, syncFilesystem(dir))
	}
	for dir := range dirs {
		_ = atomicfile.SyncDir(dir) // it may be gone
	}
	if r.journal.settle(ctx, r.env) == nil {
		_ = r.journal.flush() // as in Prepare
	}
	if err := errors.Join(errs...); err != nil {
		return state.Result{Outcome: state.Failed, Comment: err.Error()}
	}
	return state.Result{Outcome: state.Succeeded, Comment: "This rolls back the run " + r.journal.ID}
}

func (r *Rollback) resume(ctx context.Context, e *entry, setting state.Setting) state.Result {
	plan, err := setting.Resume(ctx, r.env, e.name, string(e.before.Value))
	switch {
	case err != nil:
		return state.Result{Outcome: state.Failed, Comment: fmt.Sprintf("Could not restore the %s: %v", e, err)}
	case plan.Empty():
		return state.Result{Outcome: state.Succeeded, Comment: "Nothing more to do for the " + e.String()}
	case r.env.Test:
		return plan.Predict()
	}
	return plan.Apply(ctx)
}

func (r *Rollback) reactionsDue() (due []*reaction) {
	seen := map[*reaction]bool{}
	for _, s := range r.journal.states {
		if !slices.ContainsFunc(s.touched, func(e *entry) bool { return e.changed }) {
			continue
		}
		for _, reaction := range s.reactions {
			if !seen[reaction] {
				seen[reaction], due = true, append(due, reaction)
			}
		}
	}
	return due
}

// Reactions returns the declarations that watch or listen to what is restored, and the tags of those that were not kept.
func (r *Rollback) Reactions() (chunks []state.Chunk, withheld []string) {
	for _, reaction := range r.reactionsDue() {
		low := r.journal.withheld[reaction.Tag]
		if stored, err := jsonio.Load("", reaction.Low); err == nil {
			low, _ = stored.(*data.Map)
		}
		if low == nil {
			withheld = append(withheld, reaction.Tag)
		} else {
			chunks = append(chunks, state.Chunk{Low: low, Pos: diag.Pos{File: reaction.File, Line: reaction.Line}})
		}
	}
	return chunks, withheld
}

// End drops the journal of a run that is taken back. Otherwise it keeps it, for another try.
func (r *Rollback) End(ctx context.Context, succeeded bool) error {
	r.heirs.close()
	switch j := r.journal; {
	case r.env.Test:
		return nil
	case succeeded:
		return remove(j.file.Name())
	default:
		return errors.Join(j.settle(ctx, r.env), j.flush())
	}
}
