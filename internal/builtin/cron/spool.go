package cron

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// spoolDirs is where the crons keep their tables.
var spoolDirs = []string{"/var/spool/cron/crontabs", "/var/spool/cron", "/var/spool/cron/tabs", "/var/cron/tabs"}

// spool reads crontabs without a program for each. It knows their folder once the program has listed a
// table that exactly one of the folders holds, and for as long as the program stays the same. It keeps no table.
type spool struct {
	mu      sync.Mutex
	dir     string
	program os.FileInfo
}

type spoolKey struct{}

func spoolOf(env *module.Env) *spool {
	s, _ := memo.Get(env.Memo, spoolKey{}, func() (*spool, error) { return new(spool), nil })
	return s
}

// read gives what the function of that name would.
func (s *spool) read(ctx context.Context, env *module.Env, user string) (string, error) {
	program, _ := os.Stat(shell.Which("crontab"))
	s.mu.Lock()
	defer s.mu.Unlock()
	if os.SameFile(program, s.program) && program.ModTime().Equal(s.program.ModTime()) && mayUseCron(ctx, env, user) {
		if text, ok := tableIn(s.dir, user); ok {
			return text, nil
		}
	}
	text, err := read(ctx, user)
	if err != nil || text == "" {
		return text, err
	}
	var holders []string
	for _, dir := range spoolDirs {
		if stored, _ := tableIn(env.SystemPath(dir), user); stored == text {
			holders = append(holders, env.SystemPath(dir))
		}
	}
	if s.program = nil; len(holders) == 1 {
		s.dir, s.program = holders[0], program
	}
	return text, nil
}

// mayUseCron is false wherever the program might refuse to list the table.
func mayUseCron(ctx context.Context, env *module.Env, user string) bool {
	_, unknown := account.LookupUser(user)
	allowed, _ := os.Stat(env.SystemPath("/etc/cron.allow"))
	denied, _ := os.Stat(env.SystemPath("/etc/cron.deny"))
	return os.Geteuid() == 0 && shell.UserOf(ctx) == "" && unknown == nil && allowed == nil && (denied == nil || denied.Size() == 0)
}

func tableIn(dir, user string) (string, bool) {
	path := filepath.Join(dir, user)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	text, err := os.ReadFile(path)
	return withoutHeader(string(text)), err == nil
}
