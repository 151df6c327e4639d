package user

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// database changes users and groups. Its callers vet their text with checkName and checkField.
type database interface {
	AddUser(ctx context.Context, u newUser) error
	// ChangeUser applies the fields in which two passwd entries differ.
	ChangeUser(ctx context.Context, from, to account.User, moveHome bool) error
	// SetGroups makes these the only groups that list the user as a member.
	SetGroups(ctx context.Context, user string, groups []string) error
	// ReadShadow returns a user's entry. For a user without one, its fields are empty.
	ReadShadow(name string) (Shadow, error)
	// ChangeShadow applies the fields in which two shadow entries differ.
	ChangeShadow(ctx context.Context, from, to Shadow) error
	DeleteUser(ctx context.Context, name string, purge, force bool) error

	AddGroup(ctx context.Context, g newGroup) error
	SetGID(ctx context.Context, group string, gid int, shared bool) error
	SetMembers(ctx context.Context, group string, members []string) error
	DeleteGroup(ctx context.Context, name string) error
}

// ID is the number of a user or group, which may be larger than a 32-bit machine's int.
type ID uint32

// Decode implements [arg.Decoder].
func (id *ID) Decode(v data.Value) error {
	number, err := strconv.ParseUint(data.Str(v), 10, 32)
	// To the kernel, the last number means "no change".
	if err != nil || number == math.MaxUint32 {
		return fmt.Errorf("must be a whole number from 0 to 4294967294, not %s", data.Repr(v))
	}
	*id = ID(number)
	return nil
}

func (id ID) String() string { return account.FormatID(int(id)) }

// newUser is a user to create. What is empty follows the system's defaults.
type newUser struct {
	Name, Group, Gecos, Home, Shell string
	UID                             arg.Opt[ID]
	OwnGroup                        arg.Opt[bool] // create a group of the same name
	SharedUID, System               bool
	CreateHome, NoLastlog           bool
	FilesOnly                       bool // pay no heed to a directory service
}

// newGroup is a group to create.
type newGroup struct {
	Name           string
	GID            arg.Opt[ID]
	Shared, System bool
	FilesOnly      bool // pay no heed to a directory service
}

// open returns the way to change this machine's accounts.
func open(env *module.Env) (database, error) {
	files := plainFiles{root: env.SystemPath("/")}
	switch {
	case runtime.GOOS != "linux":
		return nil, fmt.Errorf("xssh changes accounts only on Linux, not on %s", runtime.GOOS)
	case shell.Which("usermod") != "":
		return shadowUtils{files}, nil
	}
	return files, nil
}

// accountFiles returns what a change of accounts may edit. Members are read and then written as a whole list, so changes take turns.
func accountFiles(env *module.Env) []string {
	return []string{env.SystemPath("/etc/passwd"), env.SystemPath("/etc/shadow"), env.SystemPath("/etc/group")}
}

// checkName refuses a user or group name that would be read as an option, a path or several fields.
func checkName(names ...string) error {
	for _, name := range names {
		if name == "" || name == "." || name == ".." || name[0] == '-' || strings.ContainsAny(name, ":,/\n\r\x00") {
			return fmt.Errorf("%q cannot be the name of a user or group", name)
		}
	}
	return nil
}

// checkField refuses text that would break a line of an account file. The error does not quote it.
func checkField(argument, text string) error {
	if strings.ContainsAny(text, ":\n\r\x00") {
		return fmt.Errorf("the argument %q cannot contain a colon or a line break", argument)
	}
	return nil
}

// change runs one change for a function that returns true on success.
func change(ctx context.Context, env *module.Env, names []string, do func(database) error) (bool, error) {
	if err := checkName(names...); err != nil {
		return false, err
	}
	_, unlock := hostfs.Lock(ctx, accountFiles(env)...)
	defer unlock()
	db, err := open(env)
	if err == nil {
		err = do(db)
	}
	return err == nil, err
}

// attempt is change for a function that answers false if the change cannot be made.
func attempt(ctx context.Context, env *module.Env, names []string, do func(database) error) (bool, error) {
	var refusal error
	done, err := change(ctx, env, names, func(db database) error {
		refusal = do(db)
		return nil
	})
	if refusal != nil {
		done = env.AnswerFalse(ctx, refusal)
	}
	return done, err
}
