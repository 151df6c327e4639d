package saltutil

import (
	"os"
	"testing"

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
