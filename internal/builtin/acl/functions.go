package acl

import (
	"cmp"
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("acl.getfacl", module.ReadsHost, pathArgs{}, getfacl)
	module.Register("acl.modfacl", module.ChangesHost, modifyArgs{}, modfacl)
	module.Register("acl.delfacl", module.ChangesHost, deleteArgs{}, delfacl)
	module.Register("acl.wipefacls", module.ChangesHost, pathArgs{}, wipefacls)
}

type pathArgs struct {
	Paths     []string `arg:"args,rest"`         // The files and folders.
	Recursive bool     `arg:"recursive,keyword"` // Also everything below them.

	_ struct{} `inert:"raise_err"`
}

// getfacl returns the list of each path, with the permissions that are in effect.
func getfacl(ctx context.Context, _ *module.Env, a pathArgs) (*data.Map, error) {
	lists, err := readLists(ctx, a.Recursive, false, a.Paths...)
	byPath := new(data.Map)
	for _, l := range lists {
		byPath.Set(l.path, l.describe())
	}
	return byPath, err
}

func (l list) describe() *data.Map {
	result := data.NewMap("comment", l.comments, "user", data.NewList(), "group", data.NewList())
	for i, flag := range l.comments.Text("flags") {
		if flag != '-' {
			result.Set([]string{"suid", "sgid", "sticky"}[i%3], true)
		}
	}
	owners := map[string]string{"user": l.comments.Text("owner"), "group": l.comments.Text("group")}
	for _, e := range l.entries {
		into := result
		if e.isDefault {
			into = cmp.Or(result.Map("defaults"), new(data.Map))
			result.Set("defaults", into)
		}
		permissions := data.NewMap("read", e.effective&read != 0, "write", e.effective&write != 0, "execute", e.effective&execute != 0)
		earlier, _ := data.Items(into.Get(e.tag))
		into.Set(e.tag, append(earlier, data.NewMap(cmp.Or(e.name, owners[e.tag]), data.NewMap("permissions", permissions, "octal", e.effective))))
	}
	return result
}

type entryArgs struct {
	Type entryType `arg:"acl_type,required"` // user, group, mask or other, with or without default: before it.
	Who  string    `arg:"acl_name"`          // The user or group.
}

type modifyArgs struct {
	entryArgs
	Perms string `arg:"perms"` // The permissions, such as rw.
	pathArgs
}

// modfacl adds or changes an entry.
func modfacl(ctx context.Context, _ *module.Env, a modifyArgs) (bool, error) {
	if err := checkPerms(a.Perms); err != nil {
		return false, err
	}
	return true, edit(ctx, "--modify", a.Type, []string{a.Who}, cmp.Or(a.Perms, "-"), a.Recursive, a.Paths...)
}

type deleteArgs struct {
	entryArgs
	pathArgs
}

// delfacl removes an entry.
func delfacl(ctx context.Context, _ *module.Env, a deleteArgs) (bool, error) {
	return true, edit(ctx, "--remove", a.Type, []string{a.Who}, "", a.Recursive, a.Paths...)
}

// wipefacls removes all entries but those of the owner, the group and others.
func wipefacls(ctx context.Context, _ *module.Env, a pathArgs) (bool, error) {
	return true, wipe(ctx, a.Recursive, a.Paths...)
}
