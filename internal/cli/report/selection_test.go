package report

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestSelection(t *testing.T) {
	for _, c := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"state.apply", arg.Of(), ""},
		{"state.apply", arg.Of("web,db"), "mods=web,db"},
		{"inventory.status", arg.List{Keywords: data.NewMap("saltenv", "dev", "mods", []string{"web", "db"}, "pillar", data.NewMap("a", 1))}, "mods=web,db saltenv=dev"},
		{"state.sls_id", arg.Of("nginx", "web"), "id_=nginx mods=web"},
		{"cmd.run", arg.Of("login s3cret"), ""},
	} {
		if got := Selection(c.function, c.args); got != c.want {
			t.Errorf("%s: got %q, want %q", c.function, got, c.want)
		}
	}
}

func TestMergeRefusesShardsOfDifferentStates(t *testing.T) {
	stored := func(index int, selection arg.Opt[string]) *Run {
		run := shard(index, 3, string(rune('a'+index-1)))
		run.Selection = selection
		path, _ := write(t, "shard.json", run)
		return testkit.Must(Read(path))
	}
	old, web := stored(1, arg.Opt[string]{}), stored(2, arg.Some("mods=web"))
	if merged := testkit.Must(Merge(old, web, stored(3, web.Selection))); merged.Selection != web.Selection {
		t.Errorf("got %v", merged.Selection)
	}
	for _, other := range []string{"mods=db", ""} {
		_, err := Merge(old, web, stored(3, arg.Some(other)))
		testkit.WantError(t, err, "different states", "mods=web", other)
	}
}
