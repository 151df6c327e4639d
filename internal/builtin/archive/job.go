package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/state"
)

// job is one state's work on one directory.
type job struct {
	Extracted
	*archive
	members  []unpack.Entry
	owner    hostfs.Perms
	begun    unfinished
	steps    *state.Plan
	extracts bool // the steps do more than set the owner
}

func (j *job) plan(needed bool) error {
	if len(j.members) == 0 {
		return errors.New("the archive holds nothing to extract")
	}
	if j.EnforceToplevel && !inOneDir(j.members, j.archive.format) {
		return errors.New("the archive does not have a single top-level directory: set enforce_toplevel to False to extract it anyway")
	}
	target, err := j.survey(j.members)
	if err != nil {
		return err
	}
	incomplete, misfits, err := compare(j.top, target, j.members, j.Force)
	if err != nil {
		return err
	}
	if len(misfits) > 0 && !j.Force && !j.Clean && !j.CleanParent {
		return fmt.Errorf("these paths in %s are of another kind than in the archive, or are links that an archive or another user has made; set force to delete them: %s",
			j.top, strings.Join(misfits, ", "))
	}
	if j.extracts = needed || incomplete || len(misfits) > 0 || j.begun.hasAny(j.members); j.extracts {
		j.planExtraction(misfits)
		return nil
	}
	wrong, err := j.wronglyOwned(target)
	if len(wrong) > 0 {
		j.steps.Add("set the owner", j.inTarget(func(ctx context.Context, target *unpack.Target) error { return j.setOwner(ctx, target) })).
			Predicts("updated ownership", true)
	}
	return err
}

// add plans a step of the extraction, which overwrite asks for on every run.
func (j *job) add(summary string, run func(context.Context) error) *state.Step {
	step := j.steps.Add(summary, run)
	if j.Overwrite {
		step.Always()
	}
	return step
}

// inTarget gives a step the target as it is by then.
func (j *job) inTarget(run func(context.Context, *unpack.Target) error) func(context.Context) error {
	return func(ctx context.Context) error {
		target, err := j.survey(j.members)
		if err != nil {
			return err
		}
		defer target.Close()
		return run(ctx, target)
	}
}

func (j *job) planExtraction(doomed []string) {
	// Noted before anything is removed, since a cache that cannot take the note stops the state.
	j.add("fetch "+j.file.String(), func(ctx context.Context) error {
		if err := j.fetch(ctx); err != nil {
			return err
		}
		return j.begun.mark(ctx, j.members, true)
	})
	switch {
	case j.CleanParent && hostfs.IsDir(j.top):
		j.add("remove "+j.top, func(ctx context.Context) error { return hostfs.Remove(ctx, j.top) }).
			Reports("removed", "Directory "+j.top+"/ was removed prior to the extraction")
		doomed = nil
	case j.Clean:
		doomed = slices.DeleteFunc(tops(j.members, filepath.Clean), func(name string) bool {
			_, err := os.Lstat(filepath.Join(j.top, name))
			return name == "." || err != nil
		})
	}
	if len(doomed) > 0 {
		j.planRemoval(doomed)
	}
	if j.CleanParent || !hostfs.IsDir(j.top) {
		j.add("create "+j.top, func(ctx context.Context) error { return hostfs.MakeDirs(ctx, j.top, hostfs.Perms{User: j.owner.User}) }).
			Reports("directories_created", []string{j.top + "/"})
	}
	step := j.add("extract it into "+j.top, j.inTarget(j.extract)).Predicts("extracted_files", j.names(j.members))
	if j.owner != (hostfs.Perms{}) {
		step.Predicts("updated ownership", true)
	}
}

func (j *job) planRemoval(names []string) {
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(j.top, name))
	}
	j.add("remove "+strings.Join(paths, ", "), j.inTarget(func(ctx context.Context, target *unpack.Target) error {
		for i, name := range names {
			if err := target.RemoveAll(ctx, name); err != nil {
				if i > 0 {
					j.steps.Changes.Set("removed", paths[:i])
				}
				return err
			}
		}
		return nil
	})).Reports("removed", paths)
}

// extract is finished only once the owner is right too, since if_missing would keep the next run from setting it.
func (j *job) extract(ctx context.Context, target *unpack.Target) error {
	defer j.close()
	done, err := unpack.Extract(ctx, j.fetched, j.archive.format, target, j.options)
	if len(done) > 0 {
		j.steps.Changes.Set("extracted_files", j.names(done))
	}
	if err != nil {
		return err
	}
	if err := j.setOwner(ctx, target); err != nil {
		return fmt.Errorf("cannot set the owner: %w", err)
	}
	if err := j.noteExtracted(ctx); err != nil {
		return err
	}
	return j.begun.mark(ctx, j.members, false)
}
