package mysql

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// startServer starts MariaDB on a socket in a temporary folder.
func startServer(t *testing.T) *statetest.Host {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "mariadb")
	dir := testkit.SharedDir(t)
	options := []string{"--no-defaults", "--datadir=" + dir + "/data", "--user=root", "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M"}
	testkit.Run(t, testkit.NeedProgram(t, "mariadb-install-db"), append(options, "--skip-test-db", "--force")...)
	server := exec.Command(testkit.NeedProgram(t, "mariadbd"), append(options, "--skip-networking", "--socket="+dir+"/socket")...)
	testkit.Check(t, server.Start())
	t.Cleanup(func() {
		testkit.Check(t, server.Process.Kill())
		_ = server.Wait() // it only says that it was killed
	})
	h := statetest.New(t)
	h.Env.Pillar.Set("mysql.unix_socket", dir+"/socket")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err := (connection{}).Connect(t.Context(), h.Env); err == nil {
			return h
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestOnARealServer(t *testing.T) {
	h := startServer(t)
	if version := data.Str(testkit.Must(h.Env.Call(t.Context(), "mysql.version", arg.Of()))); !strings.HasPrefix(version, "1") || !strings.Contains(version, "MariaDB") {
		t.Errorf("the version is %q", version)
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "mysql.db_create", Args: arg.Of("shop", "latin1"), Want: "True"},
		{Function: "mysql.db_create", Args: arg.Of("shop"), Want: "False"},
		{Function: "mysql.alter_db", Args: arg.Of("shop", "utf8mb4", "utf8mb4_bin"), Want: "True"},
		{Function: "mysql.db_get", Args: arg.Of("shop"), Want: "{'character_set': 'utf8mb4', 'collate': 'utf8mb4_bin'}"},
		{Function: "mysql.db_exists", Args: arg.Of("shop"), Want: "True"},
		{Function: "mysql.db_list", Want: "['information_schema', 'mysql', 'performance_schema', 'shop', 'sys']"},
		{Function: "mysql.query", Args: arg.Of("shop", "CREATE TABLE t (a text)"), Want: "{'rows affected': 0}"},
		{Function: "mysql.query", Args: arg.Of("shop", "SELECT a FROM t"), Want: "{'columns': [], 'results': [], 'rows returned': 0}"},
		{Function: "mysql.query", Args: arg.Of("shop", "INSERT INTO t VALUES ('x'), ('y');"), Want: "{'rows affected': 2}"},
		{Function: "mysql.query", Args: arg.Of("shop", "SELECT a FROM t"), Want: "{'columns': ['a'], 'results': [['x'], ['y']], 'rows returned': 2}"},
		{Function: "mysql.user_create", Args: arg.Of("bo", "%", "one"), Want: "True"},
		{Function: "mysql.user_chpass", Args: arg.Of("bo", "%", "two"), Want: "True"},
		{Function: "mysql.user_exists", Args: arg.Of("bo", "%", "one"), Want: "False"},
		{Function: "mysql.user_exists", Args: arg.Of("bo", "%", "two"), Want: "True"},
		{Function: "mysql.grant_add", Args: arg.Of("select,insert", "shop.*", "bo", "%"), Want: "True"},
		{Function: "mysql.grant_revoke", Args: arg.Of("insert", "shop.*", "bo", "%"), Want: "True"},
		{Function: "mysql.grant_exists", Args: arg.Of("select", "shop.*", "bo", "%"), Want: "True"},
		{Function: "mysql.grant_exists", Args: arg.Of("insert", "shop.*", "bo", "%"), Want: "False"},
		{Function: "mysql.user_grants", Args: arg.Of("bo", "%"), Want: "['GRANT USAGE ON *.* TO `bo`@`%`', 'GRANT SELECT ON `shop`.* TO `bo`@`%`']"},
		{Function: "mysql.user_list", Want: "[{'User': 'bo', 'Host': '%'}, {'User': 'mariadb.sys', 'Host': 'localhost'}, {'User': 'root', 'Host': 'localhost'}]"},
		{Function: "mysql.user_remove", Args: arg.Of("bo", "%"), Want: "True"},
		{Function: "mysql.user_grants", Args: arg.Of("bo", "%"), Want: "False"},
		{Function: "mysql.db_remove", Args: arg.Of("shop"), Want: "True"},
		{Function: "mysql.db_exists", Args: arg.Of("shop"), Want: "False"},
	})

	h.Converge("mysql_database.present", "name", "shop", "character_set", "utf8")
	h.Converge("mysql_user.present", "name", "ana", "password", "one")
	grant := []any{"name", "g", "grant", "all", "database", "*.*", "user", "ana"}
	h.Converge("mysql_grants.present", grant...)
	h.Converge("mysql_grants.absent", grant...)
	// The server takes the first statement, and refuses the second.
	got := h.Apply("mysql_grants.present", "name", "g", "grant", "select", "database", "shop.none", "user", "ana", "ssl_option", data.NewMap("SSL", true))
	if got.Outcome != state.Failed || !strings.Contains(got.Changes.String(), "REQUIRE SSL") || strings.Contains(got.Changes.String(), "GRANT") {
		t.Errorf("a grant that failed half way gave %+v", got)
	}
	h.Converge("mysql_user.absent", "name", "ana")

	// These change the login that the second look would use.
	h.Change("mysql_database.absent", "name", "shop", "connection_db", "shop")
	h.Converge("mysql_user.present", "name", "root", "password", "one")
	h.Change("mysql_user.present", "name", "root", "password_hash", "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19", "connection_pass", "one")
	h.Change("mysql_user.absent", "name", "root", "connection_pass", "password")
}
