package aliases

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	// This machine's own newaliases must not run.
	stubs := t.TempDir()
	if err := os.WriteFile(stubs+"/newaliases", []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", stubs)
	h.Env.Opts.Set("aliases.file", h.Write("f", "root: a,\n b\nold: c\n"))
	for _, step := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"list_aliases", arg.Of(), "{'root': 'a, b', 'old': 'c'}"},
		{"has_target", arg.Of("root", []string{"a", "b"}), "True"},
		{"set_target", arg.Of("new", "d"), "True"},
		{"rm_alias", arg.Of("old"), "True"},
		{"get_target", arg.Of("old"), ""},
	} {
		if got, err := h.Env.Call(t.Context(), "aliases."+step.function, step.args); err != nil || data.Str(got) != step.want {
			t.Errorf("%s gave %v and the error %v, want %s", step.function, got, err, step.want)
		}
	}
	h.Want("f", "root: a,\n b\nnew: d\n")
}
