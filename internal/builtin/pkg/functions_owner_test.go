package pkg

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestOwner(t *testing.T) {
	testkit.NeedProgram(t, "dpkg-query")
	moduletest.CheckIn(t, module.NewEnv(data.Target{Grains: data.NewMap("os_family", "Debian")}), []moduletest.Case{
		{Function: "pkg.owner", Args: arg.Of("/usr/bin/dpkg"), Want: "dpkg"},
		{Function: "pkg.owner", Args: arg.Of("/usr/bin/dpkg", "/no/such"), Want: "{'/usr/bin/dpkg': 'dpkg', '/no/such': ''}"},
		{Function: "pkg.owner", Args: arg.Of("--help"), WantErr: "a path"},
	})
}
