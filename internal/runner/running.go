package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("state.running", module.ReadsHost, runningArgs{}, running, module.NoPillar, module.Volatile)
}

type runningArgs struct {
	Concurrent bool `arg:"concurrent"` // Report none.
}

// running describes the other state run that holds this host's run lock, in a list that is empty if there is none.
func running(_ context.Context, env *module.Env, a runningArgs) ([]string, error) {
	runs := []string{}
	if a.Concurrent {
		return runs, nil
	}
	dir := optionsOf(env).LockDir
	for _, path := range lockPaths(dir, scopeOf(env)) {
		text, held := peekAtLock(path)
		who, rest, _ := strings.Cut(text, "\n")
		where, _, _ := strings.Cut(rest, "\n")
		if held && !strings.HasPrefix(where, fmt.Sprintf("process %d ", os.Getpid())) {
			runs = append(runs, fmt.Sprintf("states are running for %s (%s)", who, where))
		}
	}
	return runs, nil
}

// scopeOf returns the root_dir of a masterless run that has one.
func scopeOf(env *module.Env) string {
	if root := env.Opts.Text("root_dir"); root != "/" && !env.Opts.Has("__master_opts__") {
		return root
	}
	return ""
}

// peekAtLock creates nothing. A run that starts meanwhile tries again, as it does for any holder.
func peekAtLock(path string) (text string, held bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if !isOwnLockFile(file) || !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return "", false
	}
	content, _ := io.ReadAll(io.LimitReader(file, 1024))
	return string(content), true
}
