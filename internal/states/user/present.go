// Package user holds the user and group states.
//
// Tested on the real shadow-utils, and on a BusyBox host.
package user

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/account"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/user"
	"github.com/xssh/xssh/internal/state"
)

func init() {
	state.Register("user.present", Present{
		Account: user.Account{Unique: true, CreateHome: true}, login: login{EnforcePassword: true}, RemoveGroups: true,
	})
}

// Present keeps a user on the host, with the given details.
type Present struct {
	user.Account
	OptionalGroups user.Names `arg:"optional_groups"`  // Further groups, joined if they exist.
	RemoveGroups   bool       `arg:"remove_groups"`    // Leave the groups that are not listed, when some are.
	PersistHome    bool       `arg:"persist_home"`     // Move the old home folder when home changes.
	AllowUIDChange bool       `arg:"allow_uid_change"` // Change the uid of an existing user instead of failing.
	AllowGIDChange bool       `arg:"allow_gid_change"` // Change the primary group of an existing user instead of failing.
	login

	_ struct{} `inert:"win_homedrive win_profile win_logonscript win_description"`
}

// Validate implements [state.Validator].
func (s Present) Validate() error { return errors.Join(s.Account.Validate(), s.validate()) }

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := user.Open()
	if err != nil {
		return nil, err
	}
	if missing := missingGroups(s.Groups.Value); len(missing) > 0 && !env.Test {
		return nil, fmt.Errorf("these groups do not exist: %s", strings.Join(missing, ", "))
	}
	if optional := user.Without(s.OptionalGroups, missingGroups(s.OptionalGroups)...); len(optional) > 0 {
		s.Groups.Value, s.Groups.Set = user.Union(s.Groups.Value, optional), true
	}
	p := new(state.Plan)
	current, err := account.LookupUser(s.Name)
	if errors.Is(err, account.ErrUnknown) {
		s.planCreation(p, db)
		s.planFirstLogin(p, db, s.Name)
		return p, nil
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

func missingGroups(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := account.LookupGroup(name)
		return err == nil
	})
}

func (s Present) planCreation(p *state.Plan, db user.Database) {
	step := p.Add("create the user "+s.Name, func(ctx context.Context) error {
		failure := s.Create(ctx, db)
		created, err := account.LookupUser(s.Name)
		if err == nil {
			if !s.CreateHome {
				created.Home = ""
			}
			p.Changes.Update(user.Describe(created))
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
	if s.UID.Value != 0 {
		wanted.UID = s.UID.Value
	}
	if s.UserGroup.Value && len(missingGroups([]string{s.Name})) == 0 {
		s.Group = s.Name
	}
	if s.Group != "" {
		var err error
		if wanted.GID, err = user.ResolveGID(s.Group); err != nil {
			if wanted.GID = pendingGID; !dryRun {
				return wanted, err
			}
		}
	}
	if s.Home != "" {
		wanted.Home = s.Home
	}
	if s.Shell != "" {
		wanted.Shell = s.Shell
	}
	if before := user.ParseGecos(current.Gecos); s.WithGecos(before) != before {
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

func (s Present) planEntry(p *state.Plan, db user.Database, current, wanted account.User) {
	if wanted == current {
		return
	}
	step := p.Add("change the user "+s.Name, func(ctx context.Context) error { return db.ChangeUser(ctx, current, wanted, s.PersistHome) })
	before := user.Describe(current)
	for key, value := range user.Describe(wanted).All() {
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
	if info, err := os.Stat(u.Home); !s.CreateHome || u.Home == "" || err == nil && info.IsDir() {
		return
	}
	p.Add("create the home "+u.Home, func(context.Context) error { return makeOwnedFolder(u.Home, u) }).Predicts("home", u.Home)
}

func makeOwnedFolder(path string, owner account.User) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := makeOwnedFolder(filepath.Dir(path), owner); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	return os.Lchown(path, owner.UID, owner.GID)
}

func (s Present) planGroups(p *state.Plan, db user.Database, current, wanted account.User) {
	if !s.Groups.Set {
		return
	}
	held := user.Memberships(s.Name)
	// Being listed in one's primary group, or not, makes no difference.
	groups := slices.DeleteFunc(slices.Clone(s.Groups.Value), func(name string) bool {
		gid, err := user.ResolveGID(name)
		return err == nil && gid == wanted.GID
	})
	join := user.Without(groups, held...)
	if len(join) > 0 {
		// A directory service may give the rest.
		join = user.Without(join, user.GroupNames(wanted)...)
	}
	var leave []string
	if s.RemoveGroups {
		leave = slices.DeleteFunc(user.Without(held, groups...), func(name string) bool {
			gid, _ := user.ResolveGID(name)
			return gid == wanted.GID || gid == current.GID || name == s.Name
		})
	} else {
		groups = user.Union(held, groups)
	}
	if len(join)+len(leave) == 0 {
		return
	}
	predicted := user.Union(user.Without(user.GroupNames(wanted), leave...), join)
	slices.Sort(predicted)
	p.Add("set the groups of "+s.Name, func(ctx context.Context) error {
		if err := db.SetGroups(ctx, s.Name, groups); err != nil {
			return err
		}
		p.Changes.Set("groups", user.GroupNames(wanted))
		return nil
	}).Predicts("groups", predicted)
}
