package environ

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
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

func TestSetAndListAll(t *testing.T) {
	t.Setenv("XSSH_A", "old")
	env := module.NewEnv(data.Target{})
	moduletest.CheckIn(t, env, []moduletest.Case{{Function: "environ.setenv", Args: arg.Of(data.NewMap("XSSH_A", "a=b")), Want: "{'XSSH_A': 'a=b'}"}})
	got, err := env.Call(t.Context(), "environ.items", arg.List{})
	if all, _ := got.(*data.Map); err != nil || all.Text("XSSH_A") != "a=b" || all.Text("PATH") != os.Getenv("PATH") {
		t.Errorf("XSSH_A is %q: %v", all.Text("XSSH_A"), err)
	}
}
