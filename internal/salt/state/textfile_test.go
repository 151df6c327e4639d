package state

import (
	"os"
	"testing"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestWriteFileKeepsTheInode(t *testing.T) {
	t.Setenv("XSSH_STATE_DIR", t.TempDir())
	path := t.TempDir() + "/hosts"
	testkit.Write(t, path, "a longer text\n", 0o644)
	old := testkit.Must(os.Stat(path))
	p := new(Plan)
	p.WriteFile(path, "a longer text\n", "short\n", atomicfile.Options{})
	testkit.Check(t, p.Do(t.Context()))
	if text := string(testkit.Must(os.ReadFile(path))); text != "short\n" || !os.SameFile(old, testkit.Must(os.Stat(path))) {
		t.Errorf("the file holds %q, or is a new one", text)
	}
}
