package aliases

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestEditsOneAliasAndLeavesTheRest(t *testing.T) {
	h := statetest.New(t)
	// This machine's own newaliases must not run.
	stub := filepath.Join(t.TempDir(), "newaliases")
	if err := os.WriteFile(stub, []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(stub))
	h.Env.Pillar.Set("aliases.file", h.Write("aliases", "# a: b\nroot:\tops # boss\nteam: a,\n\tb\nlong: c,\n d\nlast: e"))
	h.Unchanged("alias.present", "name", "team", "target", []string{"a", "b"})
	h.Unchanged("alias.absent", "name", "a")
	h.Converge("alias.present", "name", "root", "target", "ana")
	h.Converge("alias.absent", "name", "long")
	h.Converge("alias.present", "name", "new", "target", "f")
	h.Fails("one line", "alias.present", "name", "new", "target", "f\nroot: g")
	h.Fails("one line", "alias.present", "name", "new", "target", "f\n g")
	h.Fails("one line", "alias.present", "name", "root", "target", []string{})
	h.Fails("comment", "alias.present", "name", "root", "target", "ana # boss")
	h.Want("aliases", "# a: b\nroot: ana # boss\nteam: a,\n\tb\nlast: e\nnew: f\n")
}
