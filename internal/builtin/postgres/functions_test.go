package postgres

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestMatches(t *testing.T) {
	// The password and salt are those of RFC 7677.
	const verifier = "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU="
	const md5 = "md53175bce1d3201d16594cebf9d7eb3f9d"
	for _, test := range []struct {
		hashing          hashing
		password, stored string
		want             bool
	}{
		{hashSCRAM, "pencil", verifier, true},
		{hashSCRAM, "pencil!", verifier, false},
		{hashSCRAM, verifier, verifier, true},
		{hashSCRAM, "postgres", md5, false},
		{hashSCRAM, "pencil", "SCRAM-SHA-256$2000000000:AA==$a:b", false},
		{hashMD5, "pencil", verifier, false},
		{hashMD5, "postgres", md5, true},
		{hashMD5, md5, md5, true},
		{"", "pencil", verifier, true},
		{"", "postgres", "", false},
		{"", "", "", true},
		{"", "", md5, false},
	} {
		if got := test.hashing.Matches("postgres", test.password, test.stored); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
	if hashSCRAM.Check("ﬁle") == nil || hashSCRAM.Check("pässwörd€") != nil || hashNone.Check("x") == nil {
		t.Error("Check takes or refuses the wrong passwords")
	}
}

func TestPasswordsStayOutOfSight(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\ncd " + dir + "\necho \"$@\" >argv; echo \"$PGPASSWORD $PGPORT\" >env; cat >sql\nprintf 'ERROR:  no\\nLINE 1: %s\\n   ^\\n' \"$(grep PASS sql)\" >&2; exit 3\n"
	if err := os.WriteFile(filepath.Join(dir, "psql"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	me, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	env := module.NewEnv(data.Target{})
	env.Pillar = data.NewMap("postgres.bins_dir", dir, "postgres.pass", "to-connect", "postgres.port", 5433)
	err = connection{RunAs: me.Username}.Client(env).CreateRole(t.Context(), `a"; b`, true, roleChange{Attributes: Attributes{Encrypted: hashMD5}, Password: arg.Some("to-store"), ValidUntil: `x'\`})
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return string(content)
	}
	if err == nil || err.Error() != "ERROR:  no" || strings.Contains(read("argv")+read("sql"), "to-") || read("env") != "to-connect 5433\n" {
		t.Errorf("error %v, argv %q, environment %q, SQL %q", err, read("argv"), read("env"), read("sql"))
	}
	if want := `CREATE ROLE "a""; b" VALID UNTIL E'x''\\' LOGIN PASSWORD E'md5`; !strings.Contains(read("sql"), want) {
		t.Errorf("got %s", read("sql"))
	}
}

func TestBadAccess(t *testing.T) {
	for want, a := range map[string]access{
		"object_type":  {Type: "view", Privileges: arg.Words{"ALL"}},
		"takes no":     {Type: "group", Privileges: arg.Words{"ALL"}},
		"is required":  {Type: "table"},
		"no privilege": {Type: "schema", Privileges: arg.Words{"USAGE; DROP"}},
	} {
		a.Role, a.Object, a.Schema = "r", "o", "public"
		if err := a.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", a, err)
		}
	}
}
