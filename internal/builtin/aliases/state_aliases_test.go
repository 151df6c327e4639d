package aliases

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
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

func TestNewaliasesIsOwedUntilItSucceeds(t *testing.T) {
	h := statetest.New(t)
	h.Env.Pillar.Set("aliases.file", h.Write("aliases", ""))
	testkit.StandIn(t, "newaliases", "cd "+h.Dir+"; [ -e ready ] || { echo no main.cf >&2; exit 1; }; cp aliases db")
	args := []any{"name", "root", "target", "ana"}
	for range 2 {
		if got := h.Apply("alias.present", args...); got.Outcome != state.Failed || !strings.Contains(got.Comment, "no main.cf") {
			t.Errorf("got %+v", got)
		}
	}
	h.Write("ready", "")
	h.Converge("alias.present", args...)
	h.Want("db", "root: ana\n")
}
