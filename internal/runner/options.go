package runner

import (
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
)

// Options is what a runner must know before it greets.
type Options struct {
	GrainsFile string // default /etc/salt/grains
	LockDir    string // default: $XSSH_LOCK_DIR, else a folder of the system
	StateDir   string // for what outlives a run; default: $XSSH_STATE_DIR, else a folder of the system
	Wiped      bool   // the runner is to leave no trace, so it records no history
}

// optionsKey is where Env.Memo has the runner's options, for the functions that read its lock and its record.
type optionsKey struct{}

// optionsOf returns the defaults where no runner serves the environment.
func optionsOf(env *module.Env) Options {
	options, _ := memo.Get(env.Memo, optionsKey{}, func() (Options, error) { return Options{}, nil })
	return options
}

// scopeOf returns the root_dir of a masterless run that has one.
func scopeOf(env *module.Env) string {
	if root := env.Opts.Text("root_dir"); root != "/" && !env.Opts.Has("__master_opts__") {
		return root
	}
	return ""
}
