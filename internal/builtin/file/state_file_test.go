package file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestPrecheck(t *testing.T) {
	for _, c := range []struct {
		function string
		given    args
		fault    string
	}{
		{"managed", args{"name", "etc/f"}, "not an absolute path"},
		{"managed", args{"name", "~made-later/f"}, "<nil>"},
		{"managed", args{"name", "/f", "source", "salt://f", "contents", "x"}, "only one of"},
		{"directory", args{"name", "/d", "clean", true, "max_depth", 1}, "cannot be combined"},
		{"copy", args{"name", "/f", "source", "salt://f"}, "not an absolute path"},
		{"rename", args{"name", "$HOME/f", "source", "/g"}, "<nil>"},
		{"replace", args{"name", "/f", "pattern", "(", "repl", ""}, "invalid regular expression"},
		{"line", args{"name", "/f", "content", "x"}, "the mode must be"},
		{"append", args{"name", "/f", "source", "/a", "sources", "/b"}, "only one of"},
		{"keyvalue", args{"name", "/f", "key", "k"}, "required"},
	} {
		bound, _, err := state.Lookup("file." + c.function).Bind(data.NewMap(c.given...))
		testkit.Check(t, err) // or the fault would stop the whole host
		if got := fmt.Sprint(bound.(state.Prechecker).Precheck()); !strings.Contains(got, c.fault) {
			t.Errorf("%s %v gave %s, want %s", c.function, c.given, got, c.fault)
		}
	}
}
