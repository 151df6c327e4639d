package acl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("acl.present", Present{}, state.MakesNothing, state.Undoable)
	state.Register("acl.list_present", ListPresent{}, state.MakesNothing, state.Undoable)
	state.Register("acl.absent", Absent{}, state.MakesNothing, state.Undoable)
	state.Register("acl.list_absent", ListAbsent{}, state.MakesNothing, state.Undoable)
}

// target is the arguments of all four states.
type target struct {
	Name    string    `arg:"name,required"`     // The file or folder.
	Type    entryType `arg:"acl_type,required"` // user, group, mask or other; with default: before it, what new files in a folder inherit.
	Recurse bool      `arg:"recurse"`           // Also everything below the folder.
}

type grant struct {
	Perms string `arg:"perms"` // The permissions, such as rw. X is x for folders and for what someone may execute already.
	Force bool   `arg:"force"` // Remove all other entries whenever this one has to be set.
}

// Present gives a user or group permissions on a file. Permissions that the mask withholds count as missing.
type Present struct {
	target
	Who string `arg:"acl_name"` // The user or group; the file's own unless given.
	grant
}

// Validate implements [state.Validator].
func (s Present) Validate() error { return errors.Join(s.check(s.Who), checkPerms(s.Perms)) }

// Plan implements [state.State].
func (s Present) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.planGrant(ctx, env, s.grant, s.Who)
}

// ListPresent gives several users or groups the same permissions on a file.
type ListPresent struct {
	target
	Who []string `arg:"acl_names"` // The users or groups.
	grant
}

// Validate implements [state.Validator].
func (s ListPresent) Validate() error { return errors.Join(s.check(s.Who...), checkPerms(s.Perms)) }

// Plan implements [state.State].
func (s ListPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.planGrant(ctx, env, s.grant, s.Who...)
}

// Absent removes the entry of a user or group from a file's list.
type Absent struct {
	target
	Who string `arg:"acl_name"` // The user or group.

	_ struct{} `inert:"perms"`
}

// Validate implements [state.Validator].
func (s Absent) Validate() error {
	if s.Who == "" && s.Type.tag != "mask" {
		return errors.New("acl_name is required: every list has entries for the owner, the group and others")
	}
	return s.check(s.Who)
}

// Plan implements [state.State].
func (s Absent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.planRemoval(ctx, env, s.Who)
}

// ListAbsent removes the entries of several users or groups from a file's list.
type ListAbsent struct {
	target
	Who []string `arg:"acl_names"` // The users or groups.
}

// Validate implements [state.Validator].
func (s ListAbsent) Validate() error { return s.check(s.Who...) }

// Plan implements [state.State].
func (s ListAbsent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.planRemoval(ctx, env, s.Who...)
}

func (t target) check(names ...string) error {
	for _, name := range names {
		if _, err := t.Type.spec(name); err != nil {
			return err
		}
	}
	return nil
}

// lists returns the lists that the state is about. Only folders have default ones.
func (t target) lists(ctx context.Context) ([]list, error) {
	if _, err := os.Stat(t.Name); err != nil {
		return nil, err
	}
	if t.Type.isDefault && !hostfs.IsDir(t.Name) {
		return nil, fmt.Errorf("%s is not a folder, and only folders have default entries", t.Name)
	}
	lists, err := readLists(ctx, t.Recurse, true, t.Name)
	return slices.DeleteFunc(lists, func(l list) bool { return t.Type.isDefault && !hostfs.IsDir(l.path) }), err
}

// id returns the number by which a list names a user or group.
func (t target) id(name string) (string, error) {
	if _, err := account.ParseID(name); name == "" || err == nil {
		return name, nil
	}
	if t.Type.tag == "user" {
		user, err := account.LookupUser(name)
		return account.FormatID(user.UID), err
	}
	group, err := account.LookupGroup(name)
	return account.FormatID(group.GID), err
}

func (t target) describe(names []string, perms string) *data.Map {
	return data.NewMap("acl_name", strings.Join(names, ", "), "acl_type", t.Type.written, "perms", perms)
}

func (t target) planGrant(ctx context.Context, env *module.Env, g grant, names ...string) (*state.Plan, error) {
	lists, err := t.lists(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	var old *entry
	met := true
	for _, name := range names {
		id, err := t.id(name)
		if err != nil {
			return state.Postpone(env, err)
		}
		for _, l := range lists {
			if have := l.find(t.Type, id); !l.grants(have, g.Perms) {
				old, met = cmp.Or(old, have), false
			}
		}
	}
	p := new(state.Plan)
	if met {
		return p, nil
	}
	if g.Force {
		p.Add("remove all entries from "+t.Name, func(ctx context.Context) error { return wipe(ctx, t.Recurse, t.Name) })
	}
	perms := cmp.Or(g.Perms, "-")
	step := p.Add(fmt.Sprintf("set %s:%s:%s on %s", t.Type.written, strings.Join(names, ","), perms, t.Name), func(ctx context.Context) error {
		return edit(ctx, "--modify", t.Type, names, perms, t.Recurse, t.Name)
	}).Reports("new", t.describe(names, g.Perms))
	if old != nil {
		step.Reports("old", t.describe(names, permsOf(old.effective)))
	}
	return p, nil
}

// grants reports whether an entry of the list is there, and is in effect, with just these permissions.
func (l list) grants(have *entry, perms string) bool {
	want := bitsOf(perms)
	if strings.Contains(perms, "X") && (hostfs.IsDir(l.path) || slices.ContainsFunc(l.entries, func(e entry) bool { return e.effective&execute != 0 })) {
		want |= execute
	}
	return have != nil && have.bits == want && have.effective == want
}

func (t target) planRemoval(ctx context.Context, env *module.Env, names ...string) (*state.Plan, error) {
	lists, err := t.lists(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	var found []string
	var old *entry
	for _, name := range names {
		id, err := t.id(name)
		if errors.Is(err, account.ErrUnknown) {
			continue // what is left of a removed account goes by its number
		} else if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(lists, func(l list) bool { return l.find(t.Type, id) != nil }); at >= 0 {
			found, old = append(found, name), lists[at].find(t.Type, id)
		}
	}
	p := new(state.Plan)
	if old != nil {
		p.Add(fmt.Sprintf("remove %s:%s from %s", t.Type.written, strings.Join(found, ","), t.Name), func(ctx context.Context) error {
			return edit(ctx, "--remove", t.Type, found, "", t.Recurse, t.Name)
		}).Reports("old", t.describe(found, permsOf(old.bits)))
	}
	return p, nil
}
