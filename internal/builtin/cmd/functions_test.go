package cmd

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestFunctions(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	with := func(args arg.List, pairs ...any) arg.List {
		args.Keywords = data.NewMap(pairs...)
		return args
	}
	const piped, noisy = "echo a | tr a b", "sh -c 'echo out; echo err >&2; exit 3'"
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
		failed   bool
	}{
		{"cmd.run", arg.Of(piped), `'a | tr a b'`, false},
		{"cmd.run", module.AsTyped("cmd.run", arg.Of(piped)), `'b'`, false},
		{"cmd.run", module.AsTyped("cmd.run", with(arg.Of(piped), "python_shell", false)), `'a | tr a b'`, false},
		{"cmd.shell", arg.Of(piped), `'b'`, false},
		{"cmd.run", arg.Of([]string{"echo", "$x y"}), `'$x y'`, false},
		{"cmd.run", arg.Of("pwd", "/"), `'/'`, false},
		{"cmd.run", arg.Of(noisy), `'out\nerr'`, true},
		{"cmd.run_stdout", with(arg.Of(noisy), "rstrip", false, "ignore_retcode", true), `'out\n'`, false},
		{"cmd.run_stderr", arg.Of(noisy), `'err'`, true},
		{"cmd.retcode", arg.Of(noisy), `3`, true},
		{"cmd.shell", with(arg.Of(`echo "${PATH%%:*}"`), "prepend_path", "/first"), `'/first'`, false},
		{"cmd.shell", with(arg.Of(`echo "$A,${B-unset}"`), "env", data.NewMap("A", 1, "B", nil)), `'1,'`, false},
		{"cmd.exec_code", with(arg.Of("sh", `echo "$1"`), "args", "x y"), `'x y'`, false},
		{"cmd.which_bin", module.AsTyped("cmd.which_bin", arg.Of([]string{"no-such-program", "/bin/sh"})), `'/bin/sh'`, false},
		{"cmd.which", arg.Of("no-such-program"), `None`, false},
	} {
		ctx, failed := module.TrackFailure(t.Context())
		got, err := module.NewEnv(data.Target{}).Call(ctx, test.function, test.args)
		if err != nil || data.Repr(got) != test.want || failed() != test.failed {
			t.Errorf("%s %v: got %s, %v, failed=%t", test.function, test.args, data.Repr(got), err, failed())
		}
	}
}
