package environ

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestFunctions(t *testing.T) {
	t.Setenv("XSSH_A", "old")
	for _, step := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"environ.item", arg.Of([]string{"XSSH_A", "XSSH_NONE"}, 7), "{'XSSH_A': 'old', 'XSSH_NONE': 7}"},
		{"environ.has_value", arg.Of("XSSH_A", "other"), "False"},
		{"environ.setval", arg.Of("XSSH_A", false), "''"},
		{"environ.has_value", arg.Of("XSSH_A"), "True"},
		{"environ.setval", arg.Of("XSSH_A", false, true), "None"},
		{"environ.get", arg.Of("XSSH_A", "gone"), "'gone'"},
		{"environ.setenv", arg.Of(data.NewMap("XSSH_A", "new", "B=C", "d")), "an error"},
		{"environ.has_value", arg.Of("XSSH_A"), "False"},
	} {
		value, err := module.NewEnv(data.Target{}).Call(t.Context(), step.function, step.args)
		got := data.Repr(value)
		if err != nil {
			got = "an error"
		}
		if got != step.want {
			t.Errorf("%s%v gives %s (%v), want %s", step.function, step.args.Positional, got, err, step.want)
		}
	}
}
