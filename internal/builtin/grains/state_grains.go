package grains

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	nestedBy := grain{pathArgs: pathArgs{Delimiter: ":"}}
	state.Register("grains.exists", Exists{nestedBy}, state.Undoable)
	state.Register("grains.present", Present{grain: nestedBy}, state.SetsGrains, state.Undoable)
	state.Register("grains.absent", Absent{grain: nestedBy}, state.SetsGrains, state.Undoable)
	state.Register("grains.list_present", ListPresent{grain: nestedBy}, state.SetsGrains, state.Undoable)
	state.Register("grains.list_absent", ListAbsent{grain: nestedBy}, state.SetsGrains, state.Undoable)
	state.Register("grains.append", Append{grain: nestedBy}, state.SetsGrains, state.Undoable)
}

type grain struct {
	Name string `arg:"name,required"` // The path of the grain, such as site:rack.
	pathArgs
}

// Edits implements [state.Editor].
func (grain) Edits(env *module.Env) []string { return []string{grains.FileOf(env.Opts)} }

func (g grain) lookup(env *module.Env) (value data.Value, exists bool, err error) {
	err = catchUp(env)
	value, exists = nested.Get(env.Grains, g.Name, g.Delimiter)
	return value, exists, err
}

func (g grain) planSave(env *module.Env, edit Edit) (*state.Plan, *state.Step) {
	p := new(state.Plan)
	return p, p.Add("save the grain "+g.Name, func(ctx context.Context) error { return Save(ctx, env, edit) })
}

// checkLasts refuses an edit of the grains file that the next run would not see.
func checkLasts(env *module.Env, edit Edit) error {
	fixed, _ := data.Items(env.Opts.Get(grains.FixedKey))
	if edit.Key == "id" || slices.Contains(fixed, data.Value(edit.Key)) {
		return fmt.Errorf("the roster or the config sets the grain %s, which beats the host's grains file: change it there", edit.Key)
	}
	if !edit.Delete {
		return nil
	}
	saved, err := grains.Saved(env.Opts)
	if err == nil && !saved.Has(edit.Key) {
		err = fmt.Errorf("the grain %s is found anew on each run, so it cannot be removed: without destructive it becomes null", edit.Key)
	}
	return err
}

// planList plans to replace the list with what change makes of it, and reports under key.
func (g grain) planList(env *module.Env, convert bool, key string, change func(*data.List) (after *data.List, report data.Value)) (*state.Plan, error) {
	if err := catchUp(env); err != nil {
		return nil, err
	}
	before, err := listAt(env, g.Name, g.Delimiter, convert)
	if err != nil {
		return nil, err
	}
	after, report := change(data.Clone(before))
	if data.Equal(before, after) {
		return new(state.Plan), nil
	}
	edit, err := assign(env, g.Name, g.Delimiter, after, true)
	p, step := g.planSave(env, edit)
	step.Reports(key, report)
	return p, cmp.Or(err, checkLasts(env, edit))
}

// Exists fails unless the host has a grain.
type Exists struct{ grain }

// Plan implements [state.State].
func (s Exists) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	if _, exists, err := s.lookup(env); err != nil || !exists {
		return nil, cmp.Or(err, fmt.Errorf("there is no grain %s", s.Name))
	}
	return state.Unchanged("The grain %s exists", s.Name), nil
}

// Present gives a grain a value that lasts across runs.
type Present struct {
	grain
	Value data.Value `arg:"value,required"` // The value.
	Force bool       `arg:"force"`          // Replace a map or list too.
}

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	if old, exists, err := s.lookup(env); err != nil || exists && data.Equal(old, s.Value) {
		return new(state.Plan), err
	}
	edit, err := assign(env, s.Name, s.Delimiter, s.Value, s.Force)
	p, step := s.planSave(env, edit)
	step.Reports(edit.Key, edit.Value)
	return p, cmp.Or(err, checkLasts(env, edit))
}

// Absent makes a grain null, or removes it.
type Absent struct {
	grain
	Destructive bool `arg:"destructive"` // Remove the key as well.
	Force       bool `arg:"force"`       // Clear a map or list too.
}

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	if old, exists, err := s.lookup(env); err != nil || !exists || old == nil && !s.Destructive {
		return new(state.Plan), err
	}
	edit, err := unset(env, s.Name, s.Delimiter, !s.Destructive, s.Force)
	p, step := s.planSave(env, edit)
	if s.Destructive {
		step.Reports("deleted", s.Name)
	} else {
		step.Reports("grain", s.Name).Reports("value", nil)
	}
	return p, cmp.Or(err, checkLasts(env, edit))
}

// ListPresent keeps items in a list grain.
type ListPresent struct {
	grain
	Value data.Value `arg:"value,required"` // An item, or a list of items.
}

// Plan implements [state.State].
func (s ListPresent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.planList(env, false, "new", func(list *data.List) (*data.List, data.Value) {
		joined := nested.Join(list, asList(s.Value))
		return joined, data.NewMap(s.Name, joined)
	})
}

// ListAbsent keeps items out of a list grain.
type ListAbsent struct {
	grain
	Value data.Value `arg:"value,required"` // An item, or a list of items.
}

// Plan implements [state.State].
func (s ListAbsent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.planList(env, false, "deleted", func(list *data.List) (*data.List, data.Value) {
		kept, deleted := new(data.List), new(data.List)
		for _, item := range list.Items {
			if slices.ContainsFunc(asList(s.Value).Items, func(unwanted data.Value) bool { return data.Equal(item, unwanted) }) {
				deleted.Append(item)
			} else {
				kept.Append(item)
			}
		}
		return kept, deleted
	})
}

// Append keeps an item in a list grain that already exists.
type Append struct {
	grain
	Value   data.Value `arg:"value,required"` // The item.
	Convert bool       `arg:"convert"`        // Make a list of a plain value first.
}

// Plan implements [state.State].
func (s Append) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	if _, err := (Exists{s.grain}).Plan(ctx, env); err != nil {
		return nil, err
	}
	return s.planList(env, s.Convert, "added", func(list *data.List) (*data.List, data.Value) {
		return nested.Join(list, asList(s.Value)), s.Value
	})
}
