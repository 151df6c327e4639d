package saltutil

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestSyncFollowsTheTree(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("extension_modules", host.Path("ext"))
	old := host.Serve("_tops/old.py", "old")
	host.Serve("_tops/kept.py", "kept")
	if got := host.Converge("saltutil.sync_all", "name", "x").Changes.String(); got != "{'tops': ['tops.kept', 'tops.old']}" {
		t.Errorf("the changes are %s", got)
	}
	// A copy that stayed would go on being loaded.
	if err := os.Remove(old); err != nil {
		t.Fatal(err)
	}
	host.Serve("_tops/kept.py", "kept")
	host.Converge("saltutil.sync_tops", "name", "x")
	host.Want("ext/tops/kept.py", "kept")
	if left, ok := host.Tree()["ext/tops/old.py"]; ok {
		t.Errorf("the copy of a removed module is still there: %s", left)
	}
}

func TestEachKindSyncsItsOwn(t *testing.T) {
	host := statetest.New(t)
	for _, kind := range named {
		host.Serve("_"+kind+"/my own.py", kind)
	}
	host.Env.Opts.Set("extension_modules", host.Path("by-state"))
	host.Converge("saltutil.sync_grains", "name", "x")
	host.Converge("saltutil.sync_modules", "name", "x")
	host.Converge("saltutil.sync_pillar", "name", "x")
	host.Converge("saltutil.sync_states", "name", "x")
	host.Converge("saltutil.sync_tops", "name", "x")
	host.Converge("saltutil.sync_utils", "name", "x")
	for _, kind := range named {
		host.Want("by-state/"+kind+"/my own.py", kind)
	}

	host.Env.Opts.Set("extension_modules", host.Path("by-function"))
	moduletest.CheckIn(t, host.Env, []moduletest.Case{
		{Function: "saltutil.sync_grains", Want: "['grains.my own']"},
		{Function: "saltutil.sync_modules", Want: "['modules.my own']"},
		{Function: "saltutil.sync_pillar", Want: "['pillar.my own']"},
		{Function: "saltutil.sync_states", Want: "['states.my own']"},
		{Function: "saltutil.sync_tops", Want: "['tops.my own']"},
		{Function: "saltutil.sync_utils", Want: "['utils.my own']"},
		{Function: "saltutil.sync_utils", Want: "[]"},
		{Function: "saltutil.refresh_grains", Want: "True"},
		{Function: "saltutil.refresh_modules", Want: "True"},
		{Function: "saltutil.refresh_pillar", Want: "True"},
	})
	host.Serve("_tops/my own.py", "edited")
	got, err := host.Env.Call(t.Context(), "saltutil.sync_all", arg.List{})
	if all, _ := got.(*data.Map); err != nil || all.Text("tops") != "['tops.my own']" || all.Text("grains") != "[]" {
		t.Errorf("got %v, %v", got, err)
	}
	host.Want("by-function/tops/my own.py", "edited")
}

func TestAFailedSyncReportsWhatItCopied(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("extension_modules", host.Dir)
	host.Serve("_tops/a.py", "a")
	host.Serve("_tops/b.py", "b")
	host.Write("tops/b.py/in the way", "")
	if got := host.Apply("saltutil.sync_tops", "name", "x"); got.Outcome != state.Failed || got.Changes.String() != "{'tops': ['tops.a']}" {
		t.Errorf("got %+v", got)
	}
}
