package cli

import "github.com/xssh/xssh/internal/controller"

// undoFlags is the flags that make a controller.Undo, beside --undoable, which sets a config key.
type undoFlags struct{ rollbackOnFail, guardLogin bool }

func (f *undoFlags) undoGroup() group {
	return group{"Going back", []option{
		{"undoable", "", key("undoable"), "keep on each host what the run replaces, for state.rollback"},
		{"rollback-on-fail", "", &f.rollbackOnFail, "also roll back at once a host on which a state fails"},
		{"guard-login", "", &f.guardLogin, "also roll back a host on which a new login fails after the run"},
	}}
}

func (f *flags) undo() controller.Undo {
	return controller.Undo{Save: f.opts.Get("undoable") == true, OnFail: f.rollbackOnFail, GuardLogin: f.guardLogin}
}
