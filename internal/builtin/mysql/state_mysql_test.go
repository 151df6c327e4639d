package mysql

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFailedQueryIsNotAbsence(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "mariadb", `case $(/bin/cat) in
*VERSION*) printf 'version\n10.11-MariaDB\n' ;;
*schemata*) ;;
*'DATABASE '?gone*) echo 'ERROR 1049 (42000): Unknown database' >&2; exit 1 ;;
*) echo 'ERROR 1044 (42000): Access denied' >&2; exit 1 ;;
esac`)
	h.Env.EarlierPending = true
	h.Unchanged("mysql_database.absent", "name", "gone")
	h.Fails("Access denied", "mysql_database.absent", "name", "unseen")
	h.Fails("Access denied", "mysql_user.absent", "name", "u")
	h.Fails("Access denied", "mysql_grants.absent", "name", "g", "grant", "select", "database", "d.*", "user", "u")
}

func TestServerThatIsDown(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "mariadb", "exit 1")
	h.Fails("cannot reach", "mysql_user.absent", "name", "u")
	h.Env.EarlierPending = true
	if result := h.Predict("mysql_user.absent", "name", "u"); result.Outcome != state.Pending {
		t.Errorf("an earlier state may start it: %s", result.Comment)
	}
}
