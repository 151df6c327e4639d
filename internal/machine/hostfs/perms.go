package hostfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// Account is a user or group argument: a name or a number. The zero value names none.
type Account struct{ given data.Value }

// Decode implements [arg.Decoder].
func (a *Account) Decode(v data.Value) error {
	switch v.(type) {
	case int64:
		a.given = v
	case string, nil, bool:
		if a.given = nil; data.Truth(v) {
			a.given = data.Str(v)
		}
	default:
		return fmt.Errorf("must be a name or a number, not %s", data.TypeName(v))
	}
	return nil
}

// Given reports whether the argument names an account.
func (a Account) Given() bool { return a.given != nil }

// Name returns the account as it was given, or nil.
func (a Account) Name() data.Value { return a.given }

// ID is a user or group that has been looked up. The zero value leaves a file's as it is.
type ID struct {
	Number arg.Opt[int]
	Name   data.Value // as it was given, for reports
}

// notYet is the number of an account that a dry run expects an earlier state to create.
const notYet = -2

func (a Account) resolve(lookup func(string) (int, error), dryRun bool) (ID, error) {
	if !a.Given() {
		return ID{}, nil
	}
	name := data.Str(a.given)
	literal, notNumber := strconv.ParseUint(name, 10, 32)
	if _, isText := a.given.(string); !isText && notNumber == nil {
		return ID{arg.Some(int(literal)), a.given}, nil
	}
	number, err := lookup(name)
	switch {
	case err == nil:
	case !errors.Is(err, account.ErrUnknown):
		return ID{}, err
	case notNumber == nil:
		number = int(literal)
	case dryRun:
		number = notYet
	default:
		return ID{}, err
	}
	return ID{arg.Some(number), a.given}, nil
}

// Perms is the owner and mode that a file should have. What is unset is left alone.
type Perms struct {
	User, Group ID
	Mode        arg.Mode
}

// Resolve looks up an owner. In a dry run an unknown account is no fault, and differs from every file's.
func Resolve(user, group Account, dryRun bool) (Perms, error) {
	uid, userErr := user.resolve(func(name string) (int, error) {
		found, err := account.LookupUser(name)
		return found.UID, err
	}, dryRun)
	gid, groupErr := group.resolve(func(name string) (int, error) {
		found, err := account.LookupGroup(name)
		return found.GID, err
	}, dryRun)
	return Perms{User: uid, Group: gid}, errors.Join(userErr, groupErr)
}

// PermsOf returns the owner and mode that a file has.
func PermsOf(info fs.FileInfo) Perms {
	stat := info.Sys().(*syscall.Stat_t)
	return Perms{User: numbered(int(stat.Uid)), Group: numbered(int(stat.Gid)), Mode: ModeOf(info.Mode())}
}

// KeptPerms returns what a copy of a file can keep: its mode and, for root, its owner.
func KeptPerms(info fs.FileInfo) Perms { return PermsOf(info).kept() }

func (p Perms) kept() Perms {
	if os.Geteuid() != 0 {
		return Perms{Mode: p.Mode}
	}
	return p
}

// Mine returns the owner of the files that this process creates.
func Mine() Perms { return Perms{User: numbered(os.Geteuid()), Group: numbered(os.Getegid())} }

func numbered(number int) ID { return ID{Number: arg.Some(number)} }

// OrMine fills in a missing user with this process's, and a missing group with the user's own.
func (p Perms) OrMine() Perms {
	if !p.User.Number.Set {
		p.User = Mine().User
	}
	if p.Group.Number.Set {
		return p
	}
	if p.User.Number == Mine().User.Number {
		p.Group = Mine().Group
	} else if user, err := account.LookupUID(p.User.Number.Value); err == nil {
		p.Group = numbered(user.GID)
	}
	return p
}

// WithMode returns the same owner with another mode.
func (p Perms) WithMode(mode arg.Mode) Perms {
	p.Mode = mode
	return p
}

// Options returns the owner and mode for a file that is about to be written.
func (p Perms) Options() atomicfile.Options {
	return atomicfile.Options{Mode: p.Mode, UID: p.User.Number, GID: p.Group.Number}
}

// UserName returns the name of a user, or the number if it has none.
func UserName(uid int) data.Value {
	if user, err := account.LookupUID(uid); err == nil {
		return user.Name
	}
	return account.Number(uid)
}

// GroupName returns the name of a group, or the number if it has none.
func GroupName(gid int) data.Value {
	if group, err := account.LookupGID(gid); err == nil {
		return group.Name
	}
	return account.Number(gid)
}

// Names returns the user and group for a report.
func (p Perms) Names() (user, group data.Value) {
	user, group = p.User.Name, p.Group.Name
	if user == nil && p.User.Number.Set {
		user = UserName(p.User.Number.Value)
	}
	if group == nil && p.Group.Number.Set {
		group = GroupName(p.Group.Number.Value)
	}
	return user, group
}

// Changes returns what would have to change in have, as Salt reports it, or nil if nothing would.
func (p Perms) Changes(have Perms) *data.Map {
	wrong := p.without(have)
	if wrong == (Perms{}) {
		return nil
	}
	changes := new(data.Map)
	user, group := wrong.Names()
	if user != nil {
		changes.Set("user", user)
	}
	if group != nil {
		changes.Set("group", group)
	}
	if wrong.Mode.Set {
		changes.Set("mode", wrong.Mode.String())
	}
	return changes
}

// ChangesTo is Changes for a file. A symbolic link has no mode to change.
func (p Perms) ChangesTo(info fs.FileInfo) *data.Map {
	if IsLink(info) {
		p.Mode = arg.Mode{}
	}
	return p.Changes(PermsOf(info))
}

func (p Perms) without(have Perms) Perms {
	if p.User.Number == have.User.Number {
		p.User = ID{}
	}
	if p.Group.Number == have.Group.Number {
		p.Group = ID{}
	}
	if p.Mode == have.Mode {
		p.Mode = arg.Mode{}
	}
	return p
}

// Tree is somewhere to change files: [Anywhere], or an [os.Root] that keeps changes inside a folder.
type Tree interface {
	Name() string
	Lstat(name string) (fs.FileInfo, error)
	Lchown(name string, uid, gid int) error
	Chmod(name string, mode fs.FileMode) error
}

// Anywhere is the whole filesystem.
type Anywhere struct{}

func (Anywhere) Name() string                              { return "" }
func (Anywhere) Lstat(name string) (fs.FileInfo, error)    { return os.Lstat(name) }
func (Anywhere) Lchown(name string, uid, gid int) error    { return os.Lchown(name, uid, gid) }
func (Anywhere) Chmod(name string, mode fs.FileMode) error { return os.Chmod(name, mode) }

func pathIn(tree Tree, name string) string {
	if tree.Name() == "" {
		return name
	}
	return filepath.Join(tree.Name(), name)
}

// ApplyInside is [Perms.Apply] for names in a folder, which no symbolic link can lead out of.
func (p Perms) ApplyInside(ctx context.Context, dir string, names ...string) error {
	return inside(dir, func(root *os.Root, name string) error { return p.Apply(ctx, root, name) }, names...)
}

// Apply gives a file this owner and mode. Of a symbolic link it changes only the owner.
func (p Perms) Apply(ctx context.Context, tree Tree, name string) error {
	info, err := tree.Lstat(name)
	if err != nil {
		return err
	}
	have := PermsOf(info)
	wrong := p.without(have)
	if wrong.User.Number.Set || wrong.Group.Number.Set || wrong.Mode.Set && !IsLink(info) {
		if err := alter.Before(ctx, alter.Attributes, pathIn(tree, name)); err != nil {
			return err
		}
	}
	if wrong.User.Number.Set || wrong.Group.Number.Set {
		if err := tree.Lchown(name, wrong.User.Number.Or(-1), wrong.Group.Number.Or(-1)); err != nil {
			return err
		}
		// A change of owner clears these bits.
		if !wrong.Mode.Set && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			wrong.Mode = have.Mode
		}
	}
	if !wrong.Mode.Set || IsLink(info) {
		return nil
	}
	return tree.Chmod(name, FileMode(wrong.Mode))
}
