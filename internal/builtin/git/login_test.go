package git

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestCutLogins(t *testing.T) {
	bare, env := CutLogins([]string{
		"a @ git+https://me:p%40ss'$x@example.test/a.git@v1#egg=a", "--editable=git+https://token@example.test/b.git",
		"git+ssh://git@example.test/c.git", "https://me:kept@example.test/d.zip",
	})
	want := []string{
		"a @ git+https://example.test/a.git@v1#egg=a", "--editable=git+https://example.test/b.git",
		"git+ssh://git@example.test/c.git", "https://me:kept@example.test/d.zip",
	}
	if diff := cmp.Diff(want, bare); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	fill := shell.Command{Argv: []string{testkit.NeedProgram(t, "git"), "credential", "fill"}, Env: env, CleanEnv: true, Dir: "/"}
	for address, want := range map[string]string{
		"example.test/a.git":      "username=me\npassword=p@ss'$x\n",
		"example.test/b.git":      "username=token\npassword=\n",
		"example.test/module.git": "username=me\npassword=p@ss'$x\n",
		"other.test/a.git":        "",
	} {
		fill.Stdin = strings.NewReader("url=https://" + address + "\n")
		if got, err := fill.Output(t.Context()); !strings.HasSuffix(got, want) || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
}
