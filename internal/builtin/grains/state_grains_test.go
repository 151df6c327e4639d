package grains

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestStates(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("config_dir", host.Dir)
	host.Fails("there is no grain", "grains.append", "name", "roles", "value", "web")
	host.Converge("grains.list_present", "name", "roles", "value", []string{"web", "db"})
	host.Converge("grains.append", "name", "roles", "value", "mail")
	host.Converge("grains.list_absent", "name", "roles", "value", "web")
	host.Converge("grains.present", "name", "site/rack", "value", 1, "delimiter", "/")
	host.Converge("grains.absent", "name", "site:rack")
	host.Unchanged("grains.exists", "name", "site:rack")
	host.Fails("force=True", "grains.absent", "name", "site")
	host.Want("grains", "roles:\n- db\n- mail\nsite:\n  rack: null\n")
	host.Converge("grains.absent", "name", "site", "force", true, "destructive", true)

	host.Write("grains", "- damaged\n")
	host.Fails("must hold a map", "grains.present", "name", "a", "value", 1)
}
