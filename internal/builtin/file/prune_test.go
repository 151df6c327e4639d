package file

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestPruned(t *testing.T) {
	h := statetest.New(t)
	deleted := func(want string, args ...any) {
		t.Helper()
		if got := strings.ReplaceAll(data.Str(h.Converge("file.pruned", args...).Changes.Get("deleted")), h.Dir+"/", ""); got != want {
			t.Errorf("deleted %s, want %s", got, want)
		}
	}
	for _, name := range []string{"one/", "tree/a/b/", "tree/c/", "mixed/a/b/", "elsewhere/empty/", "aged/old/", "aged/new/"} {
		h.Write(name, "")
	}
	h.Write("mixed/full/file", "kept")
	testkit.Check(t, os.Symlink(h.Path("elsewhere"), h.Path("mixed/link")))
	deleted("one", "name", h.Path("one"))
	if got := h.Predict("file.pruned", "name", h.Path("tree")); got.Outcome != state.Failed {
		t.Errorf("without recurse: %+v", got)
	}
	deleted("['tree', 'tree/a', 'tree/a/b', 'tree/c']", "name", h.Path("tree"), "recurse", true)
	deleted("['mixed/a', 'mixed/a/b']", "name", h.Path("mixed"), "ignore_errors", true)
	if got := h.Apply("file.pruned", "name", h.Path("mixed"), "recurse", true); got.Outcome != state.Failed || !strings.Contains(got.Comment, "mixed/full: directory not empty") {
		t.Errorf("with a file left: %+v", got)
	}
	if h.Want("mixed/full/file", "kept"); !hostfs.IsDir(h.Path("elsewhere/empty")) {
		t.Error("a link was followed")
	}
	for _, name := range []string{"aged/old", "aged"} {
		testkit.Check(t, os.Chtimes(h.Path(name), time.Time{}, time.Now().AddDate(0, 0, -3)))
	}
	deleted("['aged/old']", "name", h.Path("aged"), "recurse", true, "older_than", 2)
}

func TestRmdirAnswersFalseAndCountsAsFailed(t *testing.T) {
	h := statetest.New(t)
	h.Write("full/file", "")
	h.Write("full/empty/", "")
	ctx, failed := module.TrackFailure(t.Context())
	if got, err := h.Env.Call(ctx, "file.rmdir", arg.Of(h.Path("full"))); got != false || err != nil || !failed() {
		t.Errorf("got %v, %v, and failed is %v", got, err, failed())
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "file.rmdir", Args: arg.Of(h.Path("none")), WantErr: "is not a directory"},
		{
			Function: "file.rmdir", Args: arg.Of(h.Path("full"), true, true),
			Want: "{'deleted': ['" + h.Path("full/empty") + "'], 'errors': [['" + h.Path("full") + "', 'directory not empty']], 'result': False}",
		},
	})
}
