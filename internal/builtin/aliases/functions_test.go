package aliases

import (
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	testkit.StandIn(t, "newaliases", "echo ran >>"+h.Path("log"))
	h.Write("etc/aliases", "root: a,\n b\nold: c\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "aliases.list_aliases", Want: "{'root': 'a, b', 'old': 'c'}"},
		{Function: "aliases.has_target", Args: arg.Of("root", []string{"a", "b"}), Want: "True"},
		{Function: "aliases.set_target", Args: arg.Of("new", "d"), Want: "True"},
		{Function: "aliases.set_target", Args: arg.Of("new", "d\ne"), WantErr: "one line"},
		{Function: "aliases.rm_alias", Args: arg.Of("old"), Want: "True"},
		{Function: "aliases.get_target", Args: arg.Of("new"), Want: "d"},
	})
	h.Want("etc/aliases", "root: a,\n b\nnew: d\n")
	h.Want("log", "ran\nran\n")
}
