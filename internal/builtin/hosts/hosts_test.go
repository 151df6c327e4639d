package hosts

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	h.Env.Opts.Set("hosts.file", h.Write("f", "# top\n10.0.0.1 a\n10.0.0.1 b # two"))
	for _, step := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"list_hosts", arg.Of(), "{'comment-0': ['# top'], '10.0.0.1': {'aliases': ['a', 'b'], 'comment': 'two'}}"},
		{"get_ip", arg.Of("b"), "10.0.0.1"},
		{"has_pair", arg.Of("10.0.0.1", "c"), "False"},
		{"set_host", arg.Of("::1", "six"), "True"},
		{"add_host", arg.Of("::1", "more"), "True"},
		{"rm_host", arg.Of("::1", "six"), "True"},
		{"get_alias", arg.Of("::1"), "['more']"},
	} {
		if got, err := h.Env.Call(t.Context(), "hosts."+step.function, step.args); err != nil || data.Str(got) != step.want {
			t.Errorf("%s gave %v and the error %v, want %s", step.function, got, err, step.want)
		}
	}
	h.Want("f", "# top\n10.0.0.1\t\ta b\t\t# two\n::1\t\tmore \n")
}
