package cli

import "github.com/xssh/xssh/internal/controller"

// undoFlags is the flags that make a controller.Undo, beside --undoable, which sets a config key.
type undoFlags struct{ rollbackOnFail, guardLogin bool }

func (f *undoFlags) undoGroup() group {
	return group{"Find out what changed, and go back", examples{
		{"xssh --run jobs.list_jobs", "list the past runs"},
		{"xssh web1 file.blame /etc/motd", "see which runs changed a file"},
		{"xssh web1 state.rollback", "undo the last run that was --undoable"},
	}, []option{
		{"undoable", "", key("undoable"), "keep on each host what the run replaces, for state.rollback"},
		{"rollback-on-fail", "", &f.rollbackOnFail, "as --undoable, and roll a host back at once if a state fails on it"},
		{"guard-login", "", &f.guardLogin, "as --undoable, and roll a host back if a new login fails after the run"},
	}}
}

func (f *flags) undo() controller.Undo {
	return controller.Undo{Save: f.opts.Get("undoable") == true, OnFail: f.rollbackOnFail, GuardLogin: f.guardLogin}
}
