package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/machine/account"
)

// ErrNoDir is matched by the error of a command whose Dir is not there.
var ErrNoDir = errors.New("which is not a folder")

type userKey struct{}

// WithUser returns a context in which commands that name no User run as this one.
func WithUser(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// UserOf returns the user given to [WithUser], or "".
func UserOf(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

type beforeStartKey struct{}

// WithBeforeStart returns a context in which no program starts until the function has been called.
func WithBeforeStart(ctx context.Context, before func()) context.Context {
	return context.WithValue(ctx, beforeStartKey{}, before)
}

func (c Command) prepare(ctx context.Context) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if c.Dir != "" {
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot run %s in %s, %w", c.Argv[0], c.Dir, ErrNoDir)
		}
	}
	credential, userEnv, err := identity(cmp.Or(c.User, UserOf(ctx)), c.Group)
	if err != nil {
		return nil, err
	}
	// A session is a process group that also cannot stop to wait for our terminal.
	cmd := &exec.Cmd{Args: c.Argv, Dir: c.Dir, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: credential}}
	if !c.CleanEnv {
		cmd.Env = append(os.Environ(), userEnv...)
		if filepath.IsAbs(c.Dir) {
			cmd.Env = append(cmd.Env, "PWD="+c.Dir)
		}
	}
	cmd.Env = append(cmd.Env, c.Env...)

	if cmd.Path = c.Argv[0]; !strings.Contains(cmd.Path, "/") {
		if cmd.Path = search(c.Argv[0], pathOf(cmd.Env)); cmd.Path == "" {
			return nil, fmt.Errorf("cannot run %s: %w", c.Argv[0], exec.ErrNotFound)
		}
	}
	if c.Umask.Set {
		// The umask belongs to the whole process, so only the child may set it.
		cmd.Args = append([]string{"sh", "-c", "umask " + c.Umask.String() + ` && exec "$0" "$@"`, cmd.Path}, c.Argv[1:]...)
		cmd.Path = "/bin/sh"
	}
	if before, ok := ctx.Value(beforeStartKey{}).(func()); ok {
		before()
	}
	return cmd, nil
}

// identity returns the ids to take, or nil if they are already ours, and the user's variables.
func identity(userName, groupName string) (*syscall.Credential, []string, error) {
	if userName == "" && groupName == "" {
		return nil, nil, nil
	}
	uid, gid := os.Geteuid(), os.Getegid()
	var groups []uint32
	var env []string
	if userName != "" {
		user, err := account.LookupUser(userName)
		if err != nil {
			return nil, nil, err
		}
		env = []string{"HOME=" + user.Home, "USER=" + user.Name, "LOGNAME=" + user.Name}
		if user.UID != uid {
			uid, gid = user.UID, user.GID
			ids, err := user.GroupIDs()
			if err != nil {
				return nil, nil, err
			}
			for _, id := range ids {
				groups = append(groups, uint32(id))
			}
		}
	}
	if groupName != "" {
		group, err := account.LookupGroup(groupName)
		if err != nil {
			return nil, nil, err
		}
		gid = group.GID
	}
	switch {
	case uid == os.Geteuid() && gid == os.Getegid():
		return nil, env, nil
	case os.Geteuid() != 0:
		return nil, nil, fmt.Errorf("only root can run a command as %s", strings.TrimSuffix(userName+":"+groupName, ":"))
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid), Groups: groups, NoSetGroups: groups == nil}, env, nil
}

func pathOf(env []string) string {
	for _, pair := range slices.Backward(env) {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			return path
		}
	}
	return ""
}

// Which returns the path of a program in PATH or the sbin folders, or "".
func Which(name string) string {
	if !strings.Contains(name, "/") {
		return search(name, os.Getenv("PATH"))
	}
	if executable(name) {
		return name
	}
	return ""
}

func search(name, path string) string {
	// A login by SSH or sudo often leaves these out.
	const usual = ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	for dir := range strings.SplitSeq(path+usual, ":") {
		if candidate := filepath.Join(dir, name); filepath.IsAbs(dir) && executable(candidate) {
			return candidate
		}
	}
	return ""
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
