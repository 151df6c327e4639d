package file

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestBackups(t *testing.T) {
	h := statetest.New(t)
	h.Env.Opts.Set("cachedir", t.TempDir())
	path := h.Write("app", "1\n")
	call := func(function string, args ...any) *data.Map {
		return testkit.Must(h.Env.Call(t.Context(), function, arg.Of(append([]any{path}, args...)...))).(*data.Map)
	}
	want := func(texts string, args ...any) {
		t.Helper()
		got := ""
		for _, kept := range call("file.list_backups", args...).All() {
			got += string(testkit.Must(os.ReadFile(kept.(*data.Map).Text("Location"))))
		}
		if got != texts {
			t.Errorf("the copies hold %q, want %q", got, texts)
		}
	}
	want("")
	h.Apply("file.managed", "name", h.Write("app_other", "x"), "contents", "y", "backup", "minion")
	for _, text := range []string{"2", "3"} {
		h.Apply("file.managed", "name", path, "contents", text, "backup", "minion")
	}
	want("2\n1\n")
	want("2\n", 1)
	if call("file.restore_backup", 2).Get("result") != false || call("file.restore_backup", 1).Get("result") != true {
		t.Error("only copies 0 and 1 can be restored")
	}
	h.Want("app", "1\n")
	want("3\n2\n1\n")
	call("file.delete_backup", 1)
	call("file.remove_backup", 1)
	want("3\n")
	testkit.Check(t, os.Remove(path))
	call("file.restore_backup", 0)
	h.Want("app", "3\n")
}
