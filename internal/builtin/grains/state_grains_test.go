package grains

import (
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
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

func TestAKeyThatIsANumber(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("config_dir", host.Dir)
	host.Converge("grains.present", "name", "ports", "value", data.NewMap(22, "ssh", 80, data.NewMap("open", false)))
	host.Converge("grains.present", "name", "ports:80:open", "value", true)
	host.Converge("grains.absent", "name", "ports:22", "destructive", true)
	host.Want("grains", "ports:\n  80:\n    open: true\n")
}

func TestParallelEditsOfOneGrainAreAllKept(t *testing.T) {
	env, ctx := newEnv(t.TempDir()), hostfs.WithLocking(t.Context())
	var edits sync.WaitGroup
	for i := range 16 {
		own := *env
		own.Grains = data.Clone(env.Grains) // as the engine does
		edits.Go(func() {
			if i%2 == 0 {
				if _, err := own.Call(ctx, "grains.append", arg.Of("roles", i)); err != nil {
					t.Error(err)
				}
				return
			}
			s, _, _ := state.Lookup("grains.list_present").Bind(data.NewMap("name", "roles", "value", i))
			if got := state.CarryOut(ctx, &own, s); got.Outcome != state.Succeeded {
				t.Error(got.Comment)
			}
		})
	}
	edits.Wait()
	saved, err := grains.Saved(env.Opts)
	if roles, _ := data.Items(saved.Get("roles")); len(roles) != 16 {
		t.Errorf("the file holds %s: %v", saved, err)
	}
}

func TestAGrainThatWouldComeBack(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("config_dir", host.Dir)
	host.Env.Opts.Set(grains.FixedKey, data.NewList("site", "roles"))
	host.Env.Grains.Update(data.NewMap("site", data.NewMap("rack", 1), "roles", data.NewList("web"), "os", "Debian"))
	host.Unchanged("grains.present", "name", "site:rack", "value", 1)
	host.Fails("the roster", "grains.present", "name", "site:rack", "value", 2)
	host.Fails("the roster", "grains.absent", "name", "site:rack")
	host.Fails("the roster", "grains.list_present", "name", "roles", "value", "db")
	host.Fails("found anew", "grains.absent", "name", "os", "destructive", true)
	host.Converge("grains.absent", "name", "os")
}
