package environ

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestSetenv(t *testing.T) {
	t.Setenv("XSSH_A", "old")
	t.Setenv("XSSH_B", "old")
	host := statetest.New(t)
	args := []any{"name", "both", "value", data.NewMap("XSSH_A", "new", "XSSH_B", false), "false_unsets", true}
	const want = `{'XSSH_A': 'new', 'XSSH_B': None}`
	if got := host.Predict("environ.setenv", args...); got.Outcome != state.Succeeded || got.Changes.String() != want || os.Getenv("XSSH_A") != "old" {
		t.Errorf("a dry run gave %+v", got)
	}
	if got := host.Apply("environ.setenv", args...); got.Changes.String() != want {
		t.Errorf("got %+v", got)
	}
	if _, set := os.LookupEnv("XSSH_B"); set || os.Getenv("XSSH_A") != "new" {
		t.Error("the environment is not as declared")
	}
	host.Unchanged("environ.setenv", args...)
	host.Fails("put it in quotes", "environ.setenv", "name", "XSSH_A", "value", 1)
}
