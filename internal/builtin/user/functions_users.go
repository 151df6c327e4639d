package user

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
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

// Account is the arguments that user.add and user.present share.
type Account struct {
	Name       string          `arg:"name,required"` // The user.
	UID        arg.Opt[ID]     `arg:"uid"`           // The user's id; by default the next free one.
	Group      string          `arg:"gid"`           // The primary group, by name or number.
	Groups     arg.Opt[Names]  `arg:"groups"`        // The other groups, which must exist.
	Home       string          `arg:"home"`          // The home folder.
	Shell      string          `arg:"shell"`         // The login shell.
	Unique     bool            `arg:"unique"`        // With False, a new user may share a uid.
	System     bool            `arg:"system"`        // Take a new user's id from the system range.
	FullName   arg.Opt[string] `arg:"fullname"`      // The person's name.
	RoomNumber arg.Opt[string] `arg:"roomnumber"`    // The person's room.
	WorkPhone  arg.Opt[string] `arg:"workphone"`     // The person's work phone.
	HomePhone  arg.Opt[string] `arg:"homephone"`     // The person's home phone.
	Other      arg.Opt[string] `arg:"other"`         // The last part of the comment field.
	CreateHome bool            `arg:"createhome"`    // Create the home folder if it is missing.
	NoLogInit  bool            `arg:"nologinit"`     // Leave a new user out of lastlog and faillog.
	UserGroup  arg.Opt[bool]   `arg:"usergroup"`     // Whether the primary group is one named after the user.
	Scope

	_ struct{} `unsupported:"root" inert:"loginclass"`
}

// Names is a list of users or groups, which may also be written as one text with commas.
type Names []string

// Decode implements [arg.Decoder].
func (n *Names) Decode(v data.Value) error {
	if err := (*arg.Words)(n).Decode(v); err != nil {
		return err
	}
	if err := checkName(*n...); err != nil {
		return fmt.Errorf("has a bad item: %w", err)
	}
	return nil
}

// Validate refuses text that the account files cannot hold.
func (a Account) Validate() error {
	errs := []error{checkName(a.Name), checkField("gid", a.Group), checkField("home", a.Home), checkField("shell", a.Shell)}
	for i, part := range a.WithGecos(Gecos{}) {
		errs = append(errs, checkGecos(i, part))
	}
	return errors.Join(errs...)
}

func checkGecos(part int, text string) error {
	if part < len(gecosKeys)-1 && strings.Contains(text, ",") {
		return fmt.Errorf("the argument %q cannot contain a comma", gecosKeys[part])
	}
	return checkField(gecosKeys[part], text)
}

// WithGecos lays the personal details that were given over the present ones.
func (a Account) WithGecos(g Gecos) Gecos {
	for i, part := range []arg.Opt[string]{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other} {
		g[i] = part.Or(g[i])
	}
	return g
}

// Create adds the user and puts it in its groups.
func (a Account) Create(ctx context.Context, db database) error {
	groups := a.Groups.Value
	if a.Group == "" && !a.UserGroup.Value && slices.Contains(groups, a.Name) {
		a.Group = a.Name
	}
	err := db.AddUser(ctx, newUser{
		Name: a.Name, Group: a.Group, Gecos: a.WithGecos(Gecos{}).String(), Home: a.Home, Shell: a.Shell, UID: a.UID,
		OwnGroup: a.UserGroup, SharedUID: !a.Unique, System: a.System, CreateHome: a.CreateHome, NoLastlog: a.NoLogInit,
		FilesOnly: a.passesDirectory(a.Name),
	})
	if err != nil || !a.Groups.Set {
		return err
	}
	// useradd may have put the user in groups of its own choice.
	held, err := memberships(a.Name)
	if err != nil {
		return err
	}
	primary, err := primaryGroupOf(a.Name)
	if err = unlessUnknown(err); err != nil || len(held)+len(without(groups, primary)) == 0 {
		return err
	}
	return db.SetGroups(ctx, a.Name, groups)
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
