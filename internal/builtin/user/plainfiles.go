package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// plainFiles changes accounts by editing the files below root, with BusyBox's ranges of ids.
type plainFiles struct{ root string }

const usersGID = "100"

func (p plainFiles) AddUser(ctx context.Context, u newUser) error {
	home := cmp.Or(u.Home, "/home/"+u.Name)
	var uid, gid string
	err := p.edit(ctx, func(t tables) (err error) {
		if err = t.passwd.vacant(nameColumn, u.Name); err != nil {
			return err
		}
		if uid, err = t.passwd.chooseID(u.UID, u.SharedUID, u.System); err != nil {
			return err
		}
		if gid, err = t.primaryGroup(u, uid); err != nil {
			return err
		}
		t.passwd.rows = append(t.passwd.rows, []string{u.Name, "x", uid, gid, u.Gecos, home, cmp.Or(u.Shell, "/bin/sh")})
		t.shadow.remove(u.Name)
		t.shadow.rows = append(t.shadow.rows, Shadow{u.Name, noPassword, [...]int{today(), 0, 99999, 7, unset, unset}}.row())
		return nil
	})
	if err != nil || !u.CreateHome {
		return err
	}
	return p.createHome(ctx, filepath.Join(p.root, home), uid, gid)
}

// createHome makes a home from the skeleton, unless something is already there.
func (p plainFiles) createHome(ctx context.Context, home, uid, gid string) error {
	if there, err := hostfs.Stat(home, false); there != nil || err != nil {
		return err
	}
	user, userErr := account.ParseID(uid)
	group, groupErr := account.ParseID(gid)
	if err := cmp.Or(userErr, groupErr, os.MkdirAll(filepath.Dir(home), 0o755)); err != nil {
		return err
	}
	owner := ownerOf(account.User{UID: user, GID: group})
	skeleton, err := filepath.EvalSymlinks(filepath.Join(p.root, "etc/skel"))
	if errors.Is(err, fs.ErrNotExist) {
		return hostfs.MakeDirs(alter.Lasting(ctx), home, owner)
	} else if err != nil {
		return err
	}
	return hostfs.Copy(alter.Lasting(ctx), skeleton, home, func(original hostfs.Perms, _ bool) hostfs.Perms { return owner.WithMode(original.Mode) })
}

// primaryGroup returns the gid for a new user, and adds the user's own group if there is to be one.
func (t tables) primaryGroup(u newUser, uid string) (string, error) {
	if u.Group != "" {
		if t.group.find(idColumn, u.Group) != nil {
			return u.Group, nil
		}
		row, err := t.group.named(u.Group)
		if err != nil {
			return "", err
		}
		return row[idColumn], nil
	}
	if !u.OwnGroup.Or(true) {
		return usersGID, nil
	}
	own := newGroup{Name: u.Name, System: u.System}
	if id, err := account.ParseID(uid); err == nil && t.group.find(idColumn, uid) == nil {
		own.GID = arg.Some(ID(id))
	}
	return t.addGroup(own)
}

func (t tables) addGroup(g newGroup) (gid string, err error) {
	gid, err = t.group.chooseID(g.GID, g.Shared, g.System)
	err = cmp.Or(t.group.vacant(nameColumn, g.Name), err)
	t.group.rows = append(t.group.rows, []string{g.Name, "x", gid, ""})
	return gid, err
}

func (p plainFiles) ChangeUser(ctx context.Context, from, to account.User, moveHome bool) error {
	home := filepath.Join(p.root, to.Home)
	err := p.edit(ctx, func(t tables) error {
		row, err := t.passwd.named(from.Name)
		if err == nil && to.UID != from.UID {
			err = t.passwd.vacant(idColumn, account.FormatID(to.UID))
		}
		if err == nil && to.Name != from.Name {
			err = t.rename(from.Name, to.Name)
		}
		if err == nil && moveHome {
			err = hostfs.Move(alter.Lasting(ctx), filepath.Join(p.root, from.Home), home)
		}
		if err == nil {
			copy(row, []string{to.Name, row[1], account.FormatID(to.UID), account.FormatID(to.GID), to.Gecos, to.Home, to.Shell})
		}
		return err
	})
	if err != nil || to.UID == from.UID && to.GID == from.GID || !ownedBy(home, from.UID) {
		return err
	}
	return reown(home, from, to)
}

func (t tables) rename(from, to string) error {
	if row := t.shadow.find(nameColumn, from); row != nil {
		row[nameColumn] = to
	}
	for _, group := range t.group.entries() {
		if setMember(group, from, false) {
			setMember(group, to, true)
		}
	}
	return t.passwd.vacant(nameColumn, to)
}

// setMember adds a user to a group's row or takes it out, and reports whether it was there.
func setMember(group []string, user string, member bool) bool {
	members := strings.FieldsFunc(group[membersColumn], func(r rune) bool { return r == ',' })
	was := slices.Contains(members, user)
	switch {
	case member && !was:
		group[membersColumn] = strings.Join(append(members, user), ",")
	case was && !member:
		group[membersColumn] = strings.Join(slices.DeleteFunc(members, func(name string) bool { return name == user }), ",")
	}
	return was
}

// reown gives the files in a home to the user's new ids, as usermod does.
func reown(home string, from, to account.User) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		info, statErr := root.Lstat(path)
		if err = cmp.Or(err, statErr); err != nil {
			return err
		}
		uid, gid, stat := -1, -1, info.Sys().(*syscall.Stat_t)
		if int(stat.Uid) == from.UID {
			uid = to.UID
		}
		if int(stat.Gid) == from.GID {
			gid = to.GID
		}
		return root.Lchown(path, uid, gid)
	})
}

func (p plainFiles) SetGroups(ctx context.Context, user string, groups []string) error {
	return p.edit(ctx, func(t tables) error {
		_, err := t.passwd.named(user)
		for _, name := range groups {
			_, missing := t.group.named(name)
			err = errors.Join(err, missing)
		}
		for _, group := range t.group.entries() {
			setMember(group, user, slices.Contains(groups, group[nameColumn]))
		}
		return err
	})
}

func (p plainFiles) ChangeShadow(ctx context.Context, _, to Shadow) error {
	return p.edit(ctx, func(t tables) error {
		user, err := t.passwd.named(to.Name)
		if err != nil {
			return err
		}
		user[1] = "x"
		if row := t.shadow.find(nameColumn, to.Name); row != nil {
			copy(row, to.row())
		} else {
			t.shadow.rows = append(t.shadow.rows, to.row())
		}
		return nil
	})
}

func (p plainFiles) DeleteUser(ctx context.Context, name string, purge, force bool) error {
	return p.edit(ctx, func(t tables) error {
		user, err := t.passwd.named(name)
		if err != nil {
			return err
		}
		t.passwd.remove(name)
		t.shadow.remove(name)
		for _, group := range t.group.entries() {
			setMember(group, name, false)
		}
		gid := user[primaryColumn]
		if own := t.group.find(nameColumn, name); own != nil && own[idColumn] == gid && own[membersColumn] == "" && t.passwd.find(primaryColumn, gid) == nil {
			t.group.remove(name)
		}
		home := filepath.Join(p.root, user[homeColumn])
		if !purge || !hostfs.IsDir(home) {
			return nil
		}
		// System accounts have homes such as / and /bin.
		uid, _ := account.ParseID(user[idColumn])
		if !ownedBy(home, uid) || !force && t.passwd.find(homeColumn, user[homeColumn]) != nil || home == filepath.Clean(p.root) {
			return fmt.Errorf("%s does not belong to %s alone, so it cannot be purged", home, name)
		}
		return os.RemoveAll(home)
	})
}

func (p plainFiles) AddGroup(ctx context.Context, g newGroup) error {
	return p.edit(ctx, func(t tables) error {
		_, err := t.addGroup(g)
		return err
	})
}

func (p plainFiles) SetGID(ctx context.Context, group string, gid int, shared bool) error {
	return p.edit(ctx, func(t tables) error {
		row, missing := t.group.named(group)
		id, err := t.group.chooseID(arg.Some(ID(gid)), shared, false)
		if err = cmp.Or(missing, err); err != nil {
			return err
		}
		for _, user := range t.passwd.entries() {
			if user[primaryColumn] == row[idColumn] {
				user[primaryColumn] = id
			}
		}
		row[idColumn] = id
		return nil
	})
}

func (p plainFiles) SetMembers(ctx context.Context, group string, members []string) error {
	return p.edit(ctx, func(t tables) error {
		row, err := t.group.named(group)
		for _, name := range members {
			_, missing := t.passwd.named(name)
			err = errors.Join(err, missing)
		}
		if err == nil {
			row[membersColumn] = strings.Join(members, ",")
		}
		return err
	})
}

func (p plainFiles) DeleteGroup(ctx context.Context, name string) error {
	return p.edit(ctx, func(t tables) error {
		row, err := t.group.named(name)
		if err != nil {
			return err
		}
		if user := t.passwd.find(primaryColumn, row[idColumn]); user != nil {
			return fmt.Errorf("it is the primary group of %s", user[nameColumn])
		}
		t.group.remove(name)
		return nil
	})
}

func ownedBy(path string, uid int) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == uid
}
