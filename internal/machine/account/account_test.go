package account

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

func TestOnlyFiles(t *testing.T) {
	for _, c := range []struct {
		nsswitch, database string
		want               bool
	}{
		{"passwd:  files # local\ngroup: files sss\n", "passwd", true},
		{"passwd: files\ngroup: files sss\n", "group", false},
		{"passwd: compat\n", "passwd", false},
		{"#passwd: files\n", "passwd", false},
		{"passwd: files\npasswd: ldap\n", "passwd", false},
		{"", "initgroups", false},
		{"group: files\n", "initgroups", true},
		{"group: files systemd\n", "initgroups", false},
		{"group: files\ninitgroups: files sss\n", "initgroups", false},
	} {
		if got := onlyFiles(c.nsswitch, c.database); got != c.want {
			t.Errorf("onlyFiles(%q, %q) = %v, want %v", c.nsswitch, c.database, got, c.want)
		}
	}
}

func TestOnlyAnAnswerMakesAUserUnknown(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	defer func(usual string) { nsswitchFile = usual }(nsswitchFile)
	nsswitchFile = folder + "/none"
	for script, want := range map[string]string{
		`echo "$2:*:70000:7:Far:/home/far:/bin/sh"`: "70000 <nil> false",
		"exit 2":     "0 the user far-away does not exist true",
		"exit 1":     "0 the user far-away cannot be looked up: getent passwd: exit status 1 false",
		"kill -9 $$": "0 the user far-away cannot be looked up: getent passwd: signal: killed false",
	} {
		if err := os.WriteFile(folder+"/getent", []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		user, err := LookupUser("far-away")
		if got := fmt.Sprint(user.UID, err, errors.Is(err, ErrUnknown)); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
