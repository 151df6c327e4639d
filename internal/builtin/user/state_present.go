package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("user.present", Present{
		Account: Account{Unique: true, CreateHome: true}, login: login{EnforcePassword: true}, RemoveGroups: true,
	}, state.Uninterruptible)
}

// Present keeps a user on the host, with the given details.
type Present struct {
	Account
	OptionalGroups Names `arg:"optional_groups"`  // Further groups, joined if they exist.
	RemoveGroups   bool  `arg:"remove_groups"`    // Leave the groups that are not listed, when some are.
	PersistHome    bool  `arg:"persist_home"`     // Move the old home folder when home changes.
	AllowUIDChange bool  `arg:"allow_uid_change"` // Change the uid of an existing user instead of failing.
	AllowGIDChange bool  `arg:"allow_gid_change"` // Change the primary group of an existing user instead of failing.
	login

	_ struct{} `inert:"win_homedrive win_profile win_logonscript win_description"`
}

// Validate implements [state.Validator].
func (s Present) Validate() error { return errors.Join(s.Account.Validate(), s.validate()) }

// Edits implements [state.Editor].
func (Present) Edits(env *module.Env) []string { return accountFiles(env) }

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := open(env)
	if err != nil {
		return nil, err
	}
	if s.Groups, err = s.wantedGroups(env.Test); err != nil {
		return nil, err
	}
	p := new(state.Plan)
	current, err := s.findUser(s.Name)
	if errors.Is(err, account.ErrUnknown) {
		s.planCreation(p, db)
		s.planFirstLogin(p, db, s.Name)
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	wanted, err := s.wantedEntry(current, env.Test)
	if err != nil {
		return nil, err
	}
	if s.PersistHome {
		if current, err = resumeMove(env, p, db, current); err != nil {
			return nil, err
		}
	}
	return p, cmp.Or(s.planEntry(env, p, db, current, wanted), s.planHome(p, wanted), s.planGroups(p, db, current, wanted), s.planLogin(p, db, s.Name))
}

// wantedGroups returns the groups, with those of the optional ones that exist.
func (s Present) wantedGroups(dryRun bool) (arg.Opt[Names], error) {
	missing, err := missingGroups(s.Groups.Value...)
	if err != nil {
		return s.Groups, err
	}
	if len(missing) > 0 && !dryRun {
		return s.Groups, fmt.Errorf("these groups do not exist: %s", strings.Join(missing, ", "))
	}
	missing, err = missingGroups(s.OptionalGroups...)
	if optional := without(s.OptionalGroups, missing...); len(optional) > 0 {
		s.Groups = arg.Some(Names(union(s.Groups.Value, optional)))
	}
	return s.Groups, err
}

func missingGroups(names ...string) (missing []string, err error) {
	for _, name := range names {
		if _, err := account.LookupGroup(name); errors.Is(err, account.ErrUnknown) {
			missing = append(missing, name)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (s Present) planCreation(p *state.Plan, db database) {
	step := p.Add("create the user "+s.Name, func(ctx context.Context) error {
		createErr := s.Create(ctx, db)
		created, err := s.findUser(s.Name)
		if err != nil {
			return cmp.Or(createErr, err)
		}
		if !s.CreateHome {
			created.Home = ""
		}
		info, err := describeUser(created)
		p.Changes.Update(info)
		return cmp.Or(createErr, err)
	})
	given := data.NewMap(
		"name", s.Name, "uid", int64(s.UID.Value), "gid", s.Group, "groups", s.Groups.Value,
		"home", s.Home, "shell", s.Shell, "fullname", s.FullName.Value,
	)
	for key, value := range given.All() {
		if data.Truth(value) {
			step.Predicts(data.Str(key), value)
		}
	}
}

// pendingGID stands, in a dry run, for the id of a group that an earlier state may create.
const pendingGID = -1

func (s Present) wantedEntry(current account.User, dryRun bool) (account.User, error) {
	wanted := current
	wanted.UID = int(s.UID.Or(ID(current.UID)))
	if s.UserGroup.Value {
		if _, err := account.LookupGroup(s.Name); err == nil {
			s.Group = s.Name
		} else if !errors.Is(err, account.ErrUnknown) {
			return wanted, err
		}
	}
	if s.Group != "" {
		var err error
		if wanted.GID, err = resolveGID(s.Group); dryRun && errors.Is(err, account.ErrUnknown) {
			wanted.GID = pendingGID
		} else if err != nil {
			return wanted, err
		}
	}
	wanted.Home, wanted.Shell = cmp.Or(s.Home, current.Home), cmp.Or(s.Shell, current.Shell)
	if before := parseGecos(current.Gecos); s.WithGecos(before) != before {
		wanted.Gecos = s.WithGecos(before).String()
	}
	var errs []error
	if wanted.UID != current.UID && !s.AllowUIDChange {
		errs = append(errs, fmt.Errorf("the uid is %d, not %d: set allow_uid_change to change it, though files outside the home keep the old one", ID(current.UID), ID(wanted.UID)))
	}
	if wanted.GID != current.GID && !s.AllowGIDChange {
		errs = append(errs, fmt.Errorf("the gid is %d, not %s: set allow_gid_change to change it, though files outside the home keep the old one", ID(current.GID), s.Group))
	}
	return wanted, errors.Join(errs...)
}

func (s Present) planEntry(env *module.Env, p *state.Plan, db database, current, wanted account.User) error {
	if wanted == current {
		return nil
	}
	changes, err := entryChanges(current, wanted)
	step := p.Add("change the user "+s.Name, func(ctx context.Context) error {
		err := updateUser(ctx, env, db, current, wanted, s.PersistHome)
		if now, lookupErr := account.LookupUser(s.Name); err != nil && lookupErr == nil {
			made, _ := entryChanges(current, now) // the first error is the one to tell
			p.Changes.Update(made)
		}
		return err
	}).ReportsAll(changes)
	if wanted.GID == pendingGID {
		step.Reports("gid", s.Group)
	}
	return err
}

// entryChanges returns those keys of user.info that differ, with their new values.
func entryChanges(from, to account.User) (*data.Map, error) {
	before, beforeErr := describeUser(from)
	after, err := describeUser(to)
	changes := new(data.Map)
	for key, value := range after.All() {
		if !data.Equal(before.Get(key), value) {
			changes.Set(key, value)
		}
	}
	return changes, cmp.Or(beforeErr, err)
}

// planHome creates a missing home. Like Salt, it reports no change for that alone.
func (s Present) planHome(p *state.Plan, u account.User) error {
	if !s.CreateHome || u.Home == "" || u.Home == os.DevNull {
		return nil
	}
	if home, err := hostfs.Stat(u.Home, true); err != nil || home != nil && home.IsDir() {
		return err
	}
	p.Add("create the home "+u.Home, func(ctx context.Context) error { return hostfs.MakeDirs(alter.Lasting(ctx), u.Home, ownerOf(u)) }).Predicts("home", u.Home)
	return nil
}

func (s Present) planGroups(p *state.Plan, db database, current, wanted account.User) error {
	if !s.Groups.Set {
		return nil
	}
	held, err := memberships(s.Name)
	if err != nil {
		return err
	}
	// Being listed in one's primary group, or not, makes no difference.
	groups := slices.DeleteFunc(slices.Clone(s.Groups.Value), func(name string) bool {
		gid, err := resolveGID(name)
		return err == nil && gid == wanted.GID
	})
	join := without(groups, held...)
	var leave []string
	if s.RemoveGroups {
		leave = slices.DeleteFunc(without(held, groups...), func(name string) bool {
			gid, _ := resolveGID(name)
			return gid == wanted.GID || gid == current.GID || name == s.Name
		})
	} else {
		groups = union(held, groups)
	}
	if len(join)+len(leave) == 0 {
		return nil
	}
	// A directory service may give the rest.
	all, err := groupNames(wanted)
	if join = without(join, all...); err != nil || len(join)+len(leave) == 0 {
		return err
	}
	predicted := union(without(all, leave...), join)
	slices.Sort(predicted)
	p.Add("set the groups of "+s.Name, func(ctx context.Context) error {
		if err := db.SetGroups(ctx, s.Name, groups); err != nil {
			return err
		}
		now, err := groupNames(wanted)
		p.Changes.Set("groups", now)
		return err
	}).Predicts("groups", predicted)
	return nil
}
