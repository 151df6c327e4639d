package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("user.present", Present{
		Account: Account{Unique: true, CreateHome: true}, login: login{EnforcePassword: true}, RemoveGroups: true,
	})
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

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := open()
	if err != nil {
		return nil, err
	}
	if s.Groups, err = s.wantedGroups(env.Test); err != nil {
		return nil, err
	}
	p := new(state.Plan)
	current, err := account.LookupUser(s.Name)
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
	s.planEntry(p, db, current, wanted)
	s.planHome(p, wanted)
	s.planGroups(p, db, current, wanted)
	return p, s.planLogin(p, db, s.Name)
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
		failure := s.Create(ctx, db)
		created, err := account.LookupUser(s.Name)
		if err == nil {
			if !s.CreateHome {
				created.Home = ""
			}
			p.Changes.Update(Describe(created))
		}
		if failure != nil {
			return failure
		}
		return err
	})
	given := data.NewMap(
		"name", s.Name, "uid", s.UID.Value, "gid", s.Group, "groups", s.Groups.Value,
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
	wanted.UID = s.UID.Or(current.UID)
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
	var faults []error
	if wanted.UID != current.UID && !s.AllowUIDChange {
		faults = append(faults, fmt.Errorf("the uid is %d, not %d: set allow_uid_change to change it, though files outside the home keep the old one", current.UID, wanted.UID))
	}
	if wanted.GID != current.GID && !s.AllowGIDChange {
		faults = append(faults, fmt.Errorf("the gid is %d, not %s: set allow_gid_change to change it, though files outside the home keep the old one", current.GID, s.Group))
	}
	return wanted, errors.Join(faults...)
}

func (s Present) planEntry(p *state.Plan, db database, current, wanted account.User) {
	if wanted == current {
		return
	}
	step := p.Add("change the user "+s.Name, func(ctx context.Context) error { return db.ChangeUser(ctx, current, wanted, s.PersistHome) })
	before := Describe(current)
	for key, value := range Describe(wanted).All() {
		if !data.Equal(before.Get(key), value) {
			step.Reports(data.Str(key), value)
		}
	}
	if wanted.GID == pendingGID {
		step.Reports("gid", s.Group)
	}
}

// planHome creates a missing home. Like Salt, it reports no change for that alone.
func (s Present) planHome(p *state.Plan, u account.User) {
	if !s.CreateHome || u.Home == "" || hostfs.IsDir(u.Home) {
		return
	}
	p.Add("create the home "+u.Home, func(context.Context) error { return hostfs.MakeDirs(u.Home, Owner(u)) }).Predicts("home", u.Home)
}

func (s Present) planGroups(p *state.Plan, db database, current, wanted account.User) {
	if !s.Groups.Set {
		return
	}
	held := memberships(s.Name)
	// Being listed in one's primary group, or not, makes no difference.
	groups := slices.DeleteFunc(slices.Clone(s.Groups.Value), func(name string) bool {
		gid, err := resolveGID(name)
		return err == nil && gid == wanted.GID
	})
	join := without(groups, held...)
	if len(join) > 0 {
		// A directory service may give the rest.
		join = without(join, groupNames(wanted)...)
	}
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
		return
	}
	predicted := union(without(groupNames(wanted), leave...), join)
	slices.Sort(predicted)
	p.Add("set the groups of "+s.Name, func(ctx context.Context) error {
		if err := db.SetGroups(ctx, s.Name, groups); err != nil {
			return err
		}
		p.Changes.Set("groups", groupNames(wanted))
		return nil
	}).Predicts("groups", predicted)
}
