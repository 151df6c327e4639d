package user

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("user.info", module.ReadsHost, userName{}, userInfo, module.Harmless)
	module.Register("user.getent", module.ReadsHost, everyone{}, allUsers)
	module.Register("user.list_users", module.ReadsHost, everyone{}, listUsers, module.Harmless)
	module.Register("user.list_groups", module.ReadsHost, userName{}, listGroups, module.Harmless)
	module.Register("user.primary_group", module.ReadsHost, userName{}, primaryGroup, module.Harmless)
	module.Register("group.info", module.ReadsHost, groupName{}, groupInfo, module.Harmless)
	module.Register("group.getent", module.ReadsHost, everyone{}, allGroups)
}

type userName struct {
	Name string `arg:"name,required"` // The user.

	_ struct{} `unsupported:"root"`
}

type groupName struct {
	Name string `arg:"name,required"` // The group.

	_ struct{} `unsupported:"root"`
}

type everyone struct {
	_ struct{} `unsupported:"root" inert:"refresh"`
}

// userInfo returns a user's ids, groups, home, shell and personal details, or an empty map.
func userInfo(_ context.Context, _ *module.Env, a userName) (*data.Map, error) {
	u, err := account.LookupUser(a.Name)
	if err != nil {
		return nil, unlessUnknown(err)
	}
	return describeUser(u)
}

// allUsers returns user.info for every local user.
func allUsers(context.Context, *module.Env, everyone) ([]*data.Map, error) {
	var all []*data.Map
	users, err := account.Users()
	groups, groupsErr := account.Groups()
	for _, u := range users {
		var names []string
		for _, group := range groups {
			if group.GID == u.GID || slices.Contains(group.Members, u.Name) {
				names = append(names, group.Name)
			}
		}
		slices.Sort(names)
		all = append(all, describe(u, names))
	}
	return all, errors.Join(err, groupsErr)
}

// listUsers returns the sorted names of the local users.
func listUsers(context.Context, *module.Env, everyone) ([]string, error) {
	var names []string
	users, err := account.Users()
	for _, u := range users {
		names = append(names, u.Name)
	}
	slices.Sort(names)
	return names, err
}

// listGroups returns the sorted names of a user's groups.
func listGroups(_ context.Context, _ *module.Env, a userName) ([]string, error) {
	u, err := account.LookupUser(a.Name)
	if err != nil {
		return nil, unlessUnknown(err)
	}
	return groupNames(u)
}

// primaryGroup returns the name of a user's primary group.
func primaryGroup(_ context.Context, _ *module.Env, a userName) (string, error) {
	return primaryGroupOf(a.Name)
}

func primaryGroupOf(user string) (string, error) {
	u, err := account.LookupUser(user)
	if err != nil {
		return "", err
	}
	group, err := account.LookupGID(u.GID)
	return group.Name, err
}

// groupInfo returns a group's gid and members, or an empty map.
func groupInfo(_ context.Context, _ *module.Env, a groupName) (*data.Map, error) {
	group, err := account.LookupGroup(a.Name)
	if err != nil {
		return nil, unlessUnknown(err)
	}
	return describeGroup(group), nil
}

// allGroups returns group.info for every local group.
func allGroups(context.Context, *module.Env, everyone) ([]*data.Map, error) {
	var all []*data.Map
	groups, err := account.Groups()
	for _, group := range groups {
		all = append(all, describeGroup(group))
	}
	return all, err
}
