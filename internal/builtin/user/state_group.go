package user

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("group.present", GroupPresent{})
	state.Register("group.absent", GroupAbsent{})
}

// GroupPresent keeps a group on the host, with the given id and members.
type GroupPresent struct {
	Name      string         `arg:"name,required"` // The group.
	GID       arg.Opt[ID]    `arg:"gid"`           // The group's id; by default the next free one.
	System    bool           `arg:"system"`        // Take a new group's id from the system range.
	AddUsers  Names          `arg:"addusers"`      // Users who must be members.
	DelUsers  Names          `arg:"delusers"`      // Users who must not be members.
	Members   arg.Opt[Names] `arg:"members"`       // All the members, instead of addusers and delusers.
	NonUnique bool           `arg:"non_unique"`    // Allow an id that another group has.
	Scope
}

// Validate implements [state.Validator].
func (s GroupPresent) Validate() error {
	if s.Members.Set && len(s.AddUsers)+len(s.DelUsers) > 0 {
		return errors.New("members cannot be given together with addusers or delusers")
	}
	for _, name := range s.AddUsers {
		if slices.Contains(s.DelUsers, name) {
			return fmt.Errorf("%s is in both addusers and delusers", name)
		}
	}
	return checkName(s.Name)
}

// Edits implements [state.Editor].
func (GroupPresent) Edits(env *module.Env) []string { return accountFiles(env) }

// Plan implements [state.State].
func (s GroupPresent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := open(env)
	if err != nil {
		return nil, err
	}
	current, missing := s.findGroup(s.Name)
	if err := unlessUnknown(missing); err != nil {
		return nil, err
	}
	members := without(union(current.Members, s.AddUsers), s.DelUsers...)
	if s.Members.Set {
		members = union(s.Members.Value)
	}
	p := new(state.Plan)
	// Salt reports a new group in full, and any other change under one fixed key.
	add := func(summary string, run func(context.Context) error) *state.Step {
		return p.Add(summary, func(ctx context.Context) error {
			if err := run(ctx); err != nil {
				return err
			}
			if missing == nil {
				p.Changes.Set("Final", "All changes applied successfully")
				return nil
			}
			created, err := s.findGroup(s.Name)
			p.Changes.Update(describeGroup(created))
			return err
		})
	}
	switch {
	case missing != nil:
		group := newGroup{Name: s.Name, GID: s.GID, Shared: s.NonUnique, System: s.System, FilesOnly: s.passesDirectory(s.Name)}
		step := add("create the group "+s.Name, func(ctx context.Context) error { return db.AddGroup(ctx, group) }).Predicts("name", s.Name)
		if s.GID.Set {
			step.Predicts("gid", int64(s.GID.Value))
		}
	case s.GID.Set && int(s.GID.Value) != current.GID:
		add("change the gid of "+s.Name, func(ctx context.Context) error { return db.SetGID(ctx, s.Name, int(s.GID.Value), s.NonUnique) }).
			Predicts("gid", int64(s.GID.Value))
	}
	if len(without(members, current.Members...))+len(without(current.Members, members...)) > 0 {
		add("set the members of "+s.Name, func(ctx context.Context) error {
			err := db.SetMembers(ctx, s.Name, members)
			if err != nil {
				if p.Changes.Has("Final") {
					p.Changes.Delete("Final")
					p.Changes.Set("gid", int64(s.GID.Value))
				}
				p.Changes.Set("Failed", map[string][]string{"members": members})
			}
			return err
		}).Predicts("members", members)
	}
	return p, nil
}

// GroupAbsent removes a group.
type GroupAbsent struct {
	Name string `arg:"name,required"` // The group.
	Scope
}

// Validate implements [state.Validator].
func (s GroupAbsent) Validate() error { return checkName(s.Name) }

// Edits implements [state.Editor].
func (GroupAbsent) Edits(env *module.Env) []string { return accountFiles(env) }

// Plan implements [state.State].
func (s GroupAbsent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := open(env)
	if err != nil {
		return nil, err
	}
	if _, err := s.findGroup(s.Name); err != nil {
		return state.Unchanged("There is no group %s", s.Name), unlessUnknown(err)
	}
	p := new(state.Plan)
	p.Add("remove the group "+s.Name, func(ctx context.Context) error { return db.DeleteGroup(ctx, s.Name) }).Reports(s.Name, "")
	return p, nil
}
