package user

import (
	"context"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("group.add", module.ChangesHost, newGroupArgs{}, addGroup)
	module.Register("group.delete", module.ChangesHost, groupName{}, deleteGroup)
	module.Register("group.chgid", module.ChangesHost, gidArgs{}, changeGID)
	module.Register("group.adduser", module.ChangesHost, memberArgs{}, addMember)
	module.Register("group.deluser", module.ChangesHost, memberArgs{}, removeMember)
	module.Register("group.members", module.ChangesHost, membersArgs{}, setMembers)
}

type newGroupArgs struct {
	groupName
	GID       arg.Opt[ID] `arg:"gid"`                // The group's id; by default the next free one.
	System    bool        `arg:"system"`             // Take the id from the system range.
	NonUnique bool        `arg:"non_unique,keyword"` // Allow an id that another group has.
	Scope
}

// addGroup creates a group.
func addGroup(ctx context.Context, env *module.Env, a newGroupArgs) (bool, error) {
	return attempt(ctx, env, []string{a.Name}, func(db database) error {
		return db.AddGroup(ctx, newGroup{Name: a.Name, GID: a.GID, Shared: a.NonUnique, System: a.System, FilesOnly: a.passesDirectory(a.Name)})
	})
}

// deleteGroup removes a group.
func deleteGroup(ctx context.Context, env *module.Env, a groupName) (bool, error) {
	return attempt(ctx, env, []string{a.Name}, func(db database) error { return db.DeleteGroup(ctx, a.Name) })
}

type gidArgs struct {
	groupName
	GID       ID   `arg:"gid,required"`       // The new id.
	NonUnique bool `arg:"non_unique,keyword"` // Allow an id that another group has.
}

// changeGID changes a group's id.
func changeGID(ctx context.Context, env *module.Env, a gidArgs) (bool, error) {
	return attempt(ctx, env, []string{a.Name}, func(db database) error { return db.SetGID(ctx, a.Name, int(a.GID), a.NonUnique) })
}

type memberArgs struct {
	groupName
	User string `arg:"username,required"` // The user.
}

func (a memberArgs) edit(ctx context.Context, env *module.Env, members func([]string) []string) (bool, error) {
	return attempt(ctx, env, []string{a.Name, a.User}, func(db database) error {
		group, err := account.LookupGroup(a.Name)
		if err != nil {
			return err
		}
		return db.SetMembers(ctx, a.Name, members(group.Members))
	})
}

// addMember puts a user in a group.
func addMember(ctx context.Context, env *module.Env, a memberArgs) (bool, error) {
	return a.edit(ctx, env, func(members []string) []string { return union(members, []string{a.User}) })
}

// removeMember takes a user out of a group.
func removeMember(ctx context.Context, env *module.Env, a memberArgs) (bool, error) {
	return a.edit(ctx, env, func(members []string) []string { return without(members, a.User) })
}

type membersArgs struct {
	groupName
	Members Names `arg:"members_list,required"` // All the members.
}

// setMembers replaces a group's members.
func setMembers(ctx context.Context, env *module.Env, a membersArgs) (bool, error) {
	return attempt(ctx, env, []string{a.Name}, func(db database) error { return db.SetMembers(ctx, a.Name, a.Members) })
}
