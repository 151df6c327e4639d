// Package gitcmd runs git on the controller, and keeps commits as folders in a cache.
package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/machine/shell"
)

// Repo is a repository to run git in.
type Repo struct {
	Dir  string   // a folder of the work tree, or the repository itself if Bare
	Bare bool     // git never falls back on a repository above Dir
	Env  []string // KEY=value, laid over the inherited environment
}

// otherRepo is what git sets for a hook. It would lead every command to the hook's repository.
var otherRepo = strings.Fields(`GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_PREFIX GIT_NAMESPACE
	GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_GRAFT_FILE GIT_SHALLOW_FILE`)

// command is not a [shell.Command], which neither streams its output nor ends with a killed controller.
func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	if r.Bare {
		args = append([]string{"--git-dir=."}, args...)
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(otherRepo, name)
	})
	// Without optional locks, looking at a work tree does not rewrite its index.
	cmd.Env = slices.Concat(inherited, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}, r.Env)
	// In a session of its own, ssh has no terminal to ask questions on.
	cmd.Dir, cmd.SysProcAttr = r.Dir, &syscall.SysProcAttr{Setsid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 500 * time.Millisecond // ssh's ControlPersist leaves a process that holds the pipes
	return cmd
}

// Output runs git, and returns what it printed less the last newline. A non-zero exit is a [*shell.ExitError].
func (r Repo) Output(ctx context.Context, args ...string) (string, error) {
	runtime.LockOSThread() // to the kernel, the parent is this thread
	defer runtime.UnlockOSThread()
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := explain(ctx, cmd.Run(), &stderr); err != nil {
		return "", err
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

func explain(ctx context.Context, err error, stderr *bytes.Buffer) error {
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited:
		text := strings.ReplaceAll(stderr.String(), "\r\n", "\n") // as ssh ends its lines
		return &shell.ExitError{Program: "git", Result: shell.Result{Code: exit.ExitCode(), Stderr: text}}
	}
	return fmt.Errorf("cannot run git: %w", err)
}

// Commit returns the id of the commit that a revision names, or "" if the repository has none such.
func (r Repo) Commit(ctx context.Context, revision string) (string, error) {
	if revision == "" || strings.HasPrefix(revision, "-") {
		return "", nil
	}
	id, err := r.Output(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	if shell.Exited(err, 1) != nil {
		err = nil
	}
	return id, err
}
