package file

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.pruned", Pruned{}, state.InProcess, state.MakesNothing, state.Undoable)
}

// Pruned removes a directory if it is empty, and fails if it is not. It never removes a file.
type Pruned struct {
	Name         string `arg:"name,required"` // The directory's path.
	Recurse      bool   `arg:"recurse"`       // First remove the empty directories below it.
	IgnoreErrors bool   `arg:"ignore_errors"` // Recurse, and succeed even if some directories stay.
	OlderThan    int    `arg:"older_than"`    // Spare the directories that were modified within so many days.
}

// Validate implements [state.Validator].
func (s Pruned) Validate() error {
	if s.OlderThan < 0 {
		return errors.New("older_than cannot be negative")
	}
	return nil
}

// Precheck implements [state.Prechecker].
func (s Pruned) Precheck() error { return hostfs.CheckAbsolute(s.Name) }

// Plan implements [state.State].
func (s Pruned) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	if exists, err := hostfs.DirExists(path); !exists {
		return state.Unchanged("There is no directory %s", path), err
	}
	foreseen := s.prune(ctx, path, true)
	switch err := s.fault(foreseen); {
	case err != nil && env.Test:
		return state.PendingIf(env.EarlierPending, err)
	case err == nil && len(foreseen.deleted) == 0:
		return state.Unchanged("Nothing in %s is to be removed", path), nil
	}
	p := new(state.Plan)
	p.Add("remove the empty folders of "+path, func(ctx context.Context) error {
		done := s.prune(ctx, path, false)
		err := s.fault(done)
		if err != nil {
			p.Changes.Update(done.report())
		} else if len(done.deleted) > 0 {
			p.Changes.Set("deleted", s.shown(done))
		}
		return err
	}).Predicts("deleted", s.shown(foreseen))
	return p, nil
}

func (s Pruned) prune(ctx context.Context, path string, dry bool) *pruning {
	p := &pruning{recurse: s.Recurse || s.IgnoreErrors, olderThan: s.OlderThan, dry: dry}
	p.prune(ctx, path)
	return p
}

func (s Pruned) fault(p *pruning) error {
	if s.IgnoreErrors {
		return nil
	}
	return p.err()
}

// shown returns the deleted directories as Salt reports them: a list only with recurse.
func (s Pruned) shown(p *pruning) any {
	if !p.recurse {
		return s.Name
	}
	return slices.Sorted(slices.Values(p.deleted))
}
