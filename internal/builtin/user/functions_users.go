package user

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("user.add", module.ChangesHost, Account{Unique: true, CreateHome: true}, addUser)
	module.Register("user.delete", module.ChangesHost, deleteArgs{}, deleteUser)
	module.Register("user.rename", module.ChangesHost, renameArgs{}, renameUser)
	module.Register("user.chuid", module.ChangesHost, uidArgs{}, changeUID)
	module.Register("user.chgid", module.ChangesHost, primaryArgs{}, changePrimaryGroup)
	module.Register("user.chshell", module.ChangesHost, shellArgs{}, changeShell)
	module.Register("user.chhome", module.ChangesHost, homeArgs{}, changeHome, module.Uninterruptible)
	module.Register("user.chgroups", module.ChangesHost, groupsArgs{}, changeGroups)
	for i, key := range gecosKeys {
		module.Register("user.ch"+key, module.ChangesHost, gecosArgs{part: i}, changeGecos)
	}
}

// addUser creates a user.
func addUser(ctx context.Context, env *module.Env, a Account) (bool, error) {
	if err := a.Validate(); err != nil {
		return false, err
	}
	return attempt(ctx, env, nil, func(db database) error { return a.Create(ctx, db) })
}

type deleteArgs struct {
	userName
	Remove bool `arg:"remove"` // Also delete the home folder and mail.
	Force  bool `arg:"force"`  // Delete a user who is logged in.

	_ struct{} `inert:"local"` // userdel removes no other
}

// deleteUser removes a user.
func deleteUser(ctx context.Context, env *module.Env, a deleteArgs) (bool, error) {
	return attempt(ctx, env, []string{a.Name}, func(db database) error { return db.DeleteUser(ctx, a.Name, a.Remove, a.Force) })
}

func changeUser(ctx context.Context, env *module.Env, name string, moveHome bool, edit func(*account.User) error) (bool, error) {
	return change(ctx, env, []string{name}, func(db database) error {
		from, err := account.LookupUser(name)
		if err != nil {
			return err
		}
		to := from
		if err := edit(&to); err != nil {
			return err
		}
		if moveHome {
			p := new(state.Plan)
			if from, err = resumeMove(env, p, db, from); err != nil {
				return err
			}
			if err := p.Do(ctx); err != nil {
				return err
			}
		}
		return updateUser(ctx, env, db, from, to, moveHome)
	})
}

type renameArgs struct {
	userName
	NewName string `arg:"new_name,required"` // The new name.
}

// renameUser changes a user's name.
func renameUser(ctx context.Context, env *module.Env, a renameArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, false, func(u *account.User) error { u.Name = a.NewName; return checkName(a.NewName) })
}

type uidArgs struct {
	userName
	UID ID `arg:"uid,required"` // The new id.
}

// changeUID changes a user's id.
func changeUID(ctx context.Context, env *module.Env, a uidArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, false, func(u *account.User) error { u.UID = int(a.UID); return nil })
}

type primaryArgs struct {
	userName
	Group string `arg:"gid,required"` // The group, by name or number.
}

// changePrimaryGroup changes a user's primary group.
func changePrimaryGroup(ctx context.Context, env *module.Env, a primaryArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, false, func(u *account.User) (err error) { u.GID, err = resolveGID(a.Group); return err })
}

type shellArgs struct {
	userName
	Shell string `arg:"shell,required"` // The new shell.
}

// changeShell changes a user's login shell.
func changeShell(ctx context.Context, env *module.Env, a shellArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, false, func(u *account.User) error { u.Shell = a.Shell; return checkField("shell", a.Shell) })
}

type homeArgs struct {
	userName
	Home    string `arg:"home,required"` // The new home folder.
	Persist bool   `arg:"persist"`       // Move the old folder there.
}

// changeHome changes a user's home folder.
func changeHome(ctx context.Context, env *module.Env, a homeArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, a.Persist, func(u *account.User) error { u.Home = a.Home; return checkField("home", a.Home) })
}

type gecosArgs struct {
	userName
	Text string `arg:"value|fullname|roomnumber|workphone|homephone|other,required"` // The new text.
	part int
}

// changeGecos changes one of a user's personal details.
func changeGecos(ctx context.Context, env *module.Env, a gecosArgs) (bool, error) {
	return changeUser(ctx, env, a.Name, false, func(u *account.User) error {
		gecos := parseGecos(u.Gecos)
		gecos[a.part] = a.Text
		u.Gecos = gecos.String()
		return checkGecos(a.part, a.Text)
	})
}

type groupsArgs struct {
	userName
	Groups Names `arg:"groups,required"` // The groups.
	Append bool  `arg:"append"`          // Also stay in the present ones.
}

// changeGroups sets the groups that a user is a member of.
func changeGroups(ctx context.Context, env *module.Env, a groupsArgs) (bool, error) {
	return change(ctx, env, []string{a.Name}, func(db database) error {
		if a.Append {
			held, err := memberships(a.Name)
			if err != nil {
				return err
			}
			a.Groups = union(held, a.Groups)
		}
		return db.SetGroups(ctx, a.Name, a.Groups)
	})
}

// union joins lists of names, keeping the first of each.
func union(lists ...[]string) []string {
	var all []string
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// without returns the names that are not among the others.
func without(names []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
