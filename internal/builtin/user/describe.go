package user

import (
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Gecos is the comment field of a passwd entry, in the order of gecosKeys.
type Gecos [len(gecosKeys)]string

// gecosKeys is what user.info calls the parts of a [Gecos].
var gecosKeys = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

// parseGecos splits a comment field. The last part may hold commas.
func parseGecos(field string) (g Gecos) {
	copy(g[:], strings.SplitN(field, ",", len(g)))
	return g
}

func (g Gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

// describeUser returns a user as user.info does.
func describeUser(u account.User) (*data.Map, error) {
	groups, err := groupNames(u)
	return describe(u, groups), err
}

func describe(u account.User, groups []string) *data.Map {
	info := data.NewMap("gid", account.Number(u.GID), "groups", groups, "home", u.Home, "name", u.Name, "passwd", u.Password, "shell", u.Shell, "uid", account.Number(u.UID))
	for i, part := range parseGecos(u.Gecos) {
		info.Set(gecosKeys[i], part)
	}
	return info
}

// describeGroup returns a group as group.info does.
func describeGroup(g account.Group) *data.Map {
	return data.NewMap("name", g.Name, "passwd", g.Password, "gid", account.Number(g.GID), "members", g.Members)
}

// groupNames returns the sorted names of all the user's groups, those of a directory service included.
func groupNames(u account.User) ([]string, error) {
	ids, err := u.GroupIDs()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, gid := range ids {
		if group, err := account.LookupGID(gid); err == nil {
			names = append(names, group.Name)
		} else if !errors.Is(err, account.ErrUnknown) {
			return nil, err
		}
	}
	slices.Sort(names)
	return names, nil
}

// ownerOf returns a user and its primary group as the owner of files.
func ownerOf(u account.User) hostfs.Perms {
	return hostfs.Perms{User: hostfs.ID{Number: arg.Some(u.UID)}, Group: hostfs.ID{Number: arg.Some(u.GID)}}
}

// memberships returns the groups of /etc/group that list the user as a member.
func memberships(user string) (names []string, err error) {
	groups, err := account.Groups()
	for _, group := range groups {
		if slices.Contains(group.Members, user) {
			names = append(names, group.Name)
		}
	}
	return names, err
}

// resolveGID reads a group's name or number.
func resolveGID(group string) (int, error) {
	if gid, err := account.ParseID(group); err == nil {
		return gid, nil
	}
	found, err := account.LookupGroup(group)
	return found.GID, err
}

// unlessUnknown returns the error of a lookup, or nil if that only says that there is no such account.
func unlessUnknown(err error) error {
	if errors.Is(err, account.ErrUnknown) {
		return nil
	}
	return err
}
