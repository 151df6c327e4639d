package sys

import (
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	_ "github.com/xssh/xssh/internal/builtin/environ"
	_ "github.com/xssh/xssh/internal/builtin/stateconf"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

func TestLists(t *testing.T) {
	moduletest.Check(t, []moduletest.Case{
		{Function: "sys.list_functions", Args: arg.Of("sys.list_state*"), Want: "['sys.list_state_functions', 'sys.list_state_modules']"},
		{Function: "sys.list_modules", Args: arg.Of("s*"), Want: "['sys']"},
		{Function: "sys.list_state_functions", Args: arg.Of("environ"), Want: "['environ.setenv']"},
		{Function: "sys.list_state_modules", Want: "['environ', 'stateconf']"},
	})
}
