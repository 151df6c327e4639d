package postgres

import (
	"os/user"
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn puts a script in the place of psql, and returns the arguments that run it as this user.
func standIn(t *testing.T, script string) []any {
	me, err := user.Current()
	if err != nil {
		testkit.Missing(t, "a user with a name")
	}
	testkit.StandIn(t, "psql", script)
	return []any{"user", me.Username, "dbname", "shop"}
}

func TestServerThatIsDown(t *testing.T) {
	h, server := statetest.New(t), standIn(t, "exit 2")
	for _, kind := range []string{"user", "database", "schema", "extension"} {
		function, args := "postgres_"+kind+".absent", append(server, "name", "x")
		h.Env.EarlierPending = false
		h.Fails("cannot reach", function, args...)
		h.Env.EarlierPending = true
		if result := h.Predict(function, args...); result.Outcome != state.Pending {
			t.Errorf("%s: an earlier state may start the server: %s", function, result.Comment)
		}
	}
}

func TestSchemaIsGoneWithItsDatabase(t *testing.T) {
	server := standIn(t, `[ "$PGDATABASE" = postgres ] || exit 2; echo '[]'`)
	statetest.New(t).Unchanged("postgres_schema.absent", append(server, "name", "x")...)
}

func TestOverloadedFunctionIsNotAbsent(t *testing.T) {
	server := standIn(t, `echo '[{"object": "f(text)"}, {"object": "f(integer)"}]'`)
	statetest.New(t).Fails("as in f(text)", "postgres_privileges.absent",
		append(server, "name", "PUBLIC", "object_type", "function", "object_name", "f", "privileges", "ALL")...)
}
