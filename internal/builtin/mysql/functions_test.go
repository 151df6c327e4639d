package mysql

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/test/testkit"
)

// mysql8 answers as the manual of MySQL 8.4 does, and refuses CREATE USER as a client would, quoting it.
const mysql8 = `PATH=/usr/bin:/bin
cd "$here"; echo "$@" >argv; echo "$MYSQL_PWD" >password; cat >sql
case $(cat sql) in
*VERSION*) printf 'version\n8.4.0\n';;
*'SHOW GRANTS'*) cat grants;;
*'SHOW PRIVILEGES'*) printf 'Privilege\tContext\nSelect\tTables\nGrant option\tTables\nProxy\tServer\nUsage\tServer\nBACKUP_ADMIN\tServer\n';;
*'CREATE USER'*) { echo --------------; cat sql; echo --------------; echo "ERROR 1064 (42000): bad syntax near '$(tail -n 1 sql)'"; } >&2; exit 1;;
esac
`

func standIn(t *testing.T, to connection, grants string) (client Client, read func(string) string) {
	dir := testkit.StandIn(t, "mariadb", mysql8)
	if err := os.WriteFile(filepath.Join(dir, "grants"), []byte("Grants\n"+strings.ReplaceAll(grants, `\`, `\\`)), 0o644); err != nil {
		t.Fatal(err)
	}
	client, err := to.Connect(t.Context(), module.NewEnv(data.Target{}))
	if err != nil {
		t.Fatal(err)
	}
	return client, func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return string(content)
	}
}

func TestGrantsOnMySQL8(t *testing.T) {
	client, _ := standIn(t, connection{}, strings.ReplaceAll(`GRANT SELECT ON *.* TO "u"@"localhost"
GRANT BACKUP_ADMIN ON *.* TO "u"@"localhost"
GRANT ALL PRIVILEGES ON "my\_db".* TO "u"@"localhost" WITH GRANT OPTION
GRANT DROP ON "tls".* TO "u"@"localhost" REQUIRE SUBJECT '/CN=o'x' WITH GRANT OPTION
GRANT INSERT ON "old_db".* TO "u"@"localhost"
GRANT SELECT ("a", "ON"), UPDATE ON "d"."t" TO "u"@"localhost"
GRANT EXECUTE ON PROCEDURE "d"."p" TO "u"@"localhost"
GRANT "role"@"%" TO "u"@"localhost"
GRANT SELECT ON "all".* TO PUBLIC WITH GRANT OPTION
GRANT INSERT ON "all".* TO "role"
`, `"`, "`"))
	for _, test := range []struct{ privileges, on, grant, revoke string }{
		{"all", "*.*", "", "REVOKE ALL PRIVILEGES ON *.* FROM"},
		{"select, grant option", "my_db.*", "", "REVOKE GRANT OPTION ON `my\\_db`.* FROM;REVOKE SELECT ON `my\\_db`.* FROM"},
		{"grant option", "tls.*", "", "REVOKE GRANT OPTION ON `tls`.* FROM"},
		{"insert", "old_db.*", "", "REVOKE INSERT ON `old_db`.* FROM"},
		{"insert,delete", "old_db.*", "GRANT INSERT, DELETE ON `old\\_db`.* TO", "REVOKE INSERT ON `old_db`.* FROM"},
		{"select (A, `on`)", "d.t", "", "REVOKE SELECT (`A`), SELECT (`on`) ON `d`.`t` FROM"},
		{"select", "d.t", "GRANT SELECT ON `d`.`t` TO", ""},
		{"execute", "d.p", "GRANT EXECUTE ON `d`.`p` TO", ""},
		{"select", "all.*", "GRANT SELECT ON `all`.* TO", ""},
		{"insert", "all.*", "GRANT INSERT ON `all`.* TO", ""},
		{"usage", "a`;b.*", "", ""},
		{"drop", "a`;b.*", "GRANT DROP ON `a``;b`.* TO", ""},
	} {
		g := Grant{Privileges: arg.Words{test.privileges}, Database: test.on, User: "u", Host: "localhost", Escape: true}
		short := func(statements []string, err error) string {
			if err != nil {
				t.Fatal(err)
			}
			return strings.ReplaceAll(strings.Join(statements, ";"), " 'u'@'localhost'", "")
		}
		got := []string{short(client.toGrant(t.Context(), g, false)), short(client.ToRevoke(t.Context(), g))}
		if diff := cmp.Diff([]string{test.grant, test.revoke}, got); diff != "" {
			t.Errorf("%s on %s:\n%s", test.privileges, test.on, diff)
		}
	}
}

func TestHeadingIsNoGrant(t *testing.T) {
	client, _ := standIn(t, connection{}, "b@localhost\nGRANT USAGE ON *.* TO `ab`@`localhost`\n")
	if lines, err := client.showGrants(t.Context(), Account{"a\nb", "localhost"}); err != nil || len(lines) != 1 || !strings.HasPrefix(lines[0], "GRANT") {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestBadGrants(t *testing.T) {
	for _, bad := range [][2]string{{"select; drop user x", "*.*"}, {"selct", "*.*"}, {"", "*.*"}, {"select (", "d.t"}, {"select", "db"}, {"select", ".*"}, {"select", "*.t"}} {
		if (Grant{Privileges: arg.Words{bad[0]}, Database: bad[1], Escape: true}).Validate() == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestPasswordsStayOutOfSight(t *testing.T) {
	options := filepath.Join(t.TempDir(), "my.cnf")
	text := "[mysqld]\nuser=mysql\n[client]\nuser = admin # note\npassword = \"to-connect#\\\\\"\nssl_ca=/ca\n[extra]\nsocket=/s\n"
	if err := os.WriteFile(options, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	client, read := standIn(t, connection{DefaultFile: options, DefaultGroup: "extra"}, "")
	err := client.SetAccount(t.Context(), Account{"o'd", "%"}, false, credentials{Password: `to-store';\`})
	if err == nil || err.Error() != "ERROR 1064 (42000): bad syntax" {
		t.Errorf("got %v", err)
	}
	if !strings.HasSuffix(read("argv"), "utf8mb4 --socket=/s --ssl-ca=/ca --user=admin\n") || !strings.HasPrefix(read("password"), `to-connect#\`) {
		t.Errorf("argv %q, password %q", read("argv"), read("password"))
	}
	if want := "CREATE USER 'o''d'@'%' IDENTIFIED WITH `caching_sha2_password` BY 'to-store'';\\';\n"; !strings.HasSuffix(read("sql"), want) {
		t.Errorf("got %s", read("sql"))
	}
}

func TestHashes(t *testing.T) {
	// Hashcat's published example of caching_sha2_password.
	sha2, _ := hex.DecodeString("F9CC98CE08892924F50A213B6BC571A2C11778C5" + "625479393559393965414D45316477456B484F41316E64484742577A2E3162785353526B7554584647562F")
	for password, stored := range map[string]string{"password": "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19", "hashcat": "$A$005$" + string(sha2)} {
		if !hashes(password, stored) || hashes(password+"x", stored) {
			t.Errorf("%q should match %q and nothing else", stored, password)
		}
	}
}
