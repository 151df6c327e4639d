package ini

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	host := statetest.New(t)
	path := host.Write("f", "top = 1\n[a]\nx = 1\ny = 2\n[b]\nz = 3\n")
	for _, c := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"ini.get_option", arg.Of(path, nil, "top"), "1"},
		{"ini.get_option", arg.Of(path, "none", "x"), "None"},
		{"ini.get_section", arg.Of(path, "none"), "{}"},
		{"ini.set_option", arg.Of(path, data.NewMap("a", data.NewMap("x", 5, "y", 2))), "{'a': {'x': {'before': '1', 'after': '5'}}}"},
		{"ini.remove_option", arg.Of(path, "a", "y"), "2"},
		{"ini.remove_section", arg.Of(path, "b"), "{'z': '3'}"},
		{"ini.remove_section", arg.Of(path, "b"), "None"},
		{"ini.get_ini", arg.Of(path), "{'top': '1', 'a': {'x': '5'}}"},
	} {
		if got, err := host.Env.Call(t.Context(), c.function, c.args); err != nil || data.Str(got) != c.want {
			t.Errorf("%s gave %s and the error %v, want %s", c.function, data.Str(got), err, c.want)
		}
	}
	host.Want("f", "top = 1\n\n[a]\nx = 5\n")
}
