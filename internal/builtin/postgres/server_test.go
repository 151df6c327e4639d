package postgres

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// startServer starts PostgreSQL on a socket in a temporary folder. All but the role postgres must log in by SCRAM.
func startServer(t *testing.T) *statetest.Host {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "psql")
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if len(found) == 0 {
		testkit.Missing(t, "Debian's postgresql")
	}
	dir := testkit.SharedDir(t)
	control := func(args ...string) {
		testkit.Run(t, "runuser", append([]string{"-u", "postgres", "--", found[0], "-D", dir + "/data"}, args...)...)
	}
	testkit.Run(t, "chown", "postgres", dir)
	control("initdb", "-o", "--no-sync --encoding=UTF8 --locale=C")
	testkit.Write(t, dir+"/data/pg_hba.conf", "local all postgres peer\nlocal all all scram-sha-256\n", 0o644)
	control("start", "--wait", "-l", dir+"/log", "-o", "-c listen_addresses= -c fsync=off -c password_encryption=scram-sha-256 -p 5432 -k "+dir)
	t.Cleanup(func() { control("stop", "--wait", "-m", "immediate") })
	h := statetest.New(t)
	h.Env.Pillar = data.NewMap("postgres.host", dir, "postgres.port", 5432, "postgres.bins_dir", filepath.Dir(found[0]))
	return h
}

func TestOnARealServer(t *testing.T) {
	h := startServer(t)
	sql := func(statement string) string {
		return strings.TrimSpace(testkit.Must(connection{}.Client(h.Env).run(t.Context(), statement)))
	}
	wantLogin := func(role, password, kind string) {
		t.Helper()
		_, err := connection{User: role, Password: password}.Client(h.Env).run(t.Context(), "SELECT 1")
		stored := sql("SELECT rolpassword FROM pg_authid WHERE rolname = " + literal(role))
		if !strings.HasPrefix(stored, kind) || (err == nil) != (kind == scramPrefix) {
			t.Errorf("%s has %q, want %s; logging in gave %v", role, stored, kind, err)
		}
	}

	h.Converge("postgres_user.present", "name", "ana", "password", "one")
	wantLogin("ana", "one", scramPrefix)
	h.Converge("postgres_group.present", "name", "crew", "password", "one", "login", true, "encrypted", "md5")
	wantLogin("crew", "one", "md5")
	h.Converge("postgres_group.present", "name", "crew", "password", "one")
	wantLogin("crew", "one", scramPrefix)
	h.Change("postgres_user.present", "name", "ana", "password", "two", "refresh_password", true, "createdb", true)
	h.Change("postgres_user.present", "name", "ana", "password", "two", "refresh_password", true)
	h.Change("postgres_user.present", "name", "ana", "password", "three", "refresh_password", true, "db_user", "ana", "db_password", "two", "createdb", true)
	wantLogin("ana", "three", scramPrefix)
	h.Fails("SCRAM may normalize", "postgres_user.present", "name", "odd", "password", "ﬁle")
	sql("ALTER ROLE postgres SET password_encryption = 'md5'")
	h.Unchanged("postgres_user.present", "name", "ana", "password", "three")
	h.Converge("postgres_user.present", "name", "ana", "password", "four", "superuser", true)
	wantLogin("ana", "four", "md5")
	sql("ALTER ROLE postgres RESET password_encryption")
	h.Converge("postgres_user.present", "name", "ana", "password", "four")
	h.Converge("postgres_user.present", "name", "ana", "password", "five", "db_user", "ana", "db_password", "four")

	h.Converge("postgres_database.present", "name", "shop", "owner", "ana")
	h.Converge("postgres_schema.present", "name", "s", "dbname", "shop")
	h.Converge("postgres_schema.present", "name", "s", "dbname", "shop", "owner", "ana")
	h.Converge("postgres_extension.present", "name", "citext", "maintenance_db", "shop")
	grant := []any{"name", "crew", "object_name", "s", "object_type", "schema", "privileges", "ALL", "maintenance_db", "shop"}
	h.Converge("postgres_privileges.present", grant...)
	h.Converge("postgres_privileges.absent", grant...)
	h.Converge("postgres_extension.absent", "name", "citext", "maintenance_db", "shop")
	h.Converge("postgres_schema.absent", "name", "s", "dbname", "shop")
	h.Converge("postgres_database.absent", "name", "shop")
	h.Converge("postgres_user.absent", "name", "ana")
	h.Converge("postgres_group.absent", "name", "crew")

	const bo = "{'superuser': False, 'inherits privileges': True, 'can create roles': False, 'can create databases': True, 'can login': True, " +
		"'replication': False, 'connections': 3, 'expiry time': None, 'defaults variables': '', 'groups': ['deck']}"
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "postgres.version", Want: sql("SELECT setting FROM pg_settings WHERE name = 'server_version'")},
		{Function: "postgres.group_create", Args: arg.Of("deck"), Want: "True"},
		{Function: "postgres.group_update", Args: arg.List{Positional: arg.Of("deck").Positional, Keywords: data.NewMap("createroles", true)}, Want: "True"},
		{Function: "postgres.user_create", Args: arg.List{Positional: arg.Of("bo").Positional, Keywords: data.NewMap("rolepassword", "one", "groups", "deck")}, Want: "True"},
		{Function: "postgres.user_create", Args: arg.Of("bo"), Want: "False"},
		{Function: "postgres.user_update", Args: arg.List{Positional: arg.Of("bo").Positional, Keywords: data.NewMap("createdb", true, "connlimit", 3)}, Want: "True"},
		{Function: "postgres.user_exists", Args: arg.Of("bo"), Want: "True"},
		{Function: "postgres.role_get", Args: arg.Of("bo"), Want: bo},
		{Function: "postgres.role_get", Args: arg.Of("none"), Want: "None"},
		{Function: "postgres.psql_query", Args: arg.Of("SELECT rolcanlogin, rolcreaterole FROM pg_roles WHERE rolname = 'deck';"), Want: "[{'rolcanlogin': 'f', 'rolcreaterole': 't'}]"},
		{Function: "postgres.psql_query", Args: arg.Of("SELECT * FROM (VALUES ('a'), (NULL), ('')) v (x)"), Want: "[{'x': 'a'}, {'x': ''}, {'x': ''}]"},
		{Function: "postgres.db_create", Args: arg.Of("shop"), Want: "True"},
		{Function: "postgres.db_alter", Args: arg.List{Positional: arg.Of("shop").Positional, Keywords: data.NewMap("owner", "deck")}, Want: "True"},
		{Function: "postgres.db_exists", Args: arg.Of("shop"), Want: "True"},
		{Function: "postgres.is_installed_extension", Args: arg.Of("plpgsql"), Want: "True"},
		{Function: "postgres.is_installed_extension", Args: arg.Of("citext"), Want: "False"},
		{Function: "postgres.has_privileges", Args: arg.Of("bo", "postgres", "database", "CREATE"), Want: "False"},
		{Function: "postgres.privileges_grant", Args: arg.Of("bo", "postgres", "database", "CREATE"), Want: "True"},
		{Function: "postgres.has_privileges", Args: arg.Of("bo", "postgres", "database", "CREATE"), Want: "True"},
		{Function: "postgres.privileges_revoke", Args: arg.Of("bo", "postgres", "database", "CREATE"), Want: "True"},
		{Function: "postgres.privileges_revoke", Args: arg.Of("bo", "postgres", "database", "CREATE"), Want: "False"},
	})
	wantLogin("bo", "one", scramPrefix)
	list := func(function string) *data.Map {
		return testkit.Must(h.Env.Call(t.Context(), function, arg.Of())).(*data.Map)
	}
	if got := list("postgres.user_list").Map("bo").String(); got != bo {
		t.Errorf("the user is listed as %s", got)
	}
	if got := list("postgres.db_list").Map("shop"); got.Text("Owner") != "deck" || got.Text("Encoding") != "UTF8" {
		t.Errorf("the database is listed as %s", got)
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "postgres.db_remove", Args: arg.Of("shop"), Want: "True"},
		{Function: "postgres.db_exists", Args: arg.Of("shop"), Want: "False"},
		{Function: "postgres.user_remove", Args: arg.Of("bo"), Want: "True"},
		{Function: "postgres.group_remove", Args: arg.Of("deck"), Want: "True"},
		{Function: "postgres.user_exists", Args: arg.Of("deck"), Want: "False"},
	})
}
