package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestLedger(t *testing.T) {
	taken, dir := filepath.Join(t.TempDir(), "open to all"), filepath.Join(t.TempDir(), "owed")
	testkit.Write(t, taken+"/planted", "", 0o644)
	l := ledger{dirs: []string{taken, dir}}
	testkit.Check(t, errors.Join(l.Add("a", "watch at app.sls:3"), l.Add("b", ""), l.Remove("b"), l.Remove("never added")))
	if got := string(testkit.Must(os.ReadFile(dir + "/a"))); got != "xssh owed reaction 1\nwatch at app.sls:3\n" {
		t.Errorf("the entry holds %q", got)
	}
	testkit.Write(t, dir+"/cut short", "xssh owed reaction ", 0o600)
	if got := testkit.Must(l.Owed()); !slices.Equal(got, []string{"a", "cut short"}) {
		t.Errorf("owed: %q", got)
	}
	testkit.Write(t, dir+"/c", "xssh owed reaction 2\n", 0o600)
	_, err := l.Owed()
	testkit.WantError(t, err, "later release")
}
