package cli

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/xssh/xssh/internal/test/testkit"
)

// In these files, ~ stands for a no-break space.
func TestAPastedFileIsRefusedWithItsCause(t *testing.T) {
	const noBreak = "no-break space"
	for _, c := range []struct{ file, text, config, line, cause string }{
		{"Saltfile", "salt-call:\n~~id: web1", "", "2", noBreak},
		{"Saltfile", "salt-call:\nid: web1", "", "2", "id is in no section"},
		{"Saltfile", "```yaml\nsalt-call: {}\n```", "", "1", "remove the lines with"},
		{"minion.d/a.conf", "grains:\n~~role: web", "", "2", noBreak},
		{"hosts.ini", "[db]\ndb1~ansible_port=22", "ext_inventory: [ansible: FILE]", "2", noBreak},
		{"hosts.ini", "[db]\ndb1 rack=4~ansible_port=22", "ext_inventory: [ansible: FILE]", "2", noBreak},
		{"kept.yaml", "db:\n~~password: sesame", "kept: {driver: yaml, files: [FILE]}\nmine: sdb://kept/db:password", "2", noBreak},
		{"kept.yaml", "db:\n\tpassword: sesame", "kept: {driver: yaml, files: [FILE]}\nmine: sdb://kept/db:password", "2", "not tabs"},
	} {
		f := newFleet(t, nil)
		f.write("Saltfile", "")
		f.write(c.file, strings.ReplaceAll(c.text, "~", "\u00a0"))
		f.write("minion.d/own.conf", strings.ReplaceAll(c.config, "FILE", f.path(c.file)))
		printed := f.local(exitUsage, "--saltfile", f.path("Saltfile"), "test.ping")
		wantParts(t, printed, c.file+":"+c.line+":", c.cause)
		wantNone(t, printed, "sesame")
	}
}

func TestAnAgeKeyMayHaveSpacesAroundIt(t *testing.T) {
	f := newFleet(t, nil)
	key := testkit.Must(age.GenerateX25519Identity())
	f.write("keys/key.txt", "# a key\r\n  \r\n "+key.String()+" \r\n")
	f.write("minion.d/own.conf", "age_keydir: "+f.path("keys"))
	var sealed strings.Builder
	armored := armor.NewWriter(&sealed)
	plain := testkit.Must(age.Encrypt(armored, key.Recipient()))
	testkit.Must(plain.Write([]byte("sesame")))
	testkit.Check(t, errors.Join(plain.Close(), armored.Close()))
	f.write("pillar/top.sls", "base: {'*': [db]}")
	f.write("pillar/db.sls", "#!yaml|age\npassword: "+strconv.Quote(sealed.String()))
	wantParts(t, f.local(exitOK, "pillar.get", "password"), "sesame")
}
