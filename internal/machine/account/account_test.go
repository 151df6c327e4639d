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
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for script, want := range map[string]string{
		`echo "$2:*:70000:7:Far:/home/far:/bin/sh"`: "70000 <nil> false",
		"exit 2":     "0 the user far-away does not exist true",
		"exit 1":     "0 the user far-away cannot be looked up: getent passwd: exit status 1 false",
		"kill -9 $$": "0 the user far-away cannot be looked up: getent passwd: signal: killed false",
	} {
		if err := os.WriteFile(dir+"/getent", []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		user, err := configDir(dir).findUser(nameField, "far-away")
		if got := fmt.Sprint(user.UID, err, errors.Is(err, ErrUnknown)); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestAnUnreadableFileIsNotAnEmptyOne(t *testing.T) {
	dir := t.TempDir()
	if users, err := readEntries(configDir(dir), "passwd", 7, parseUser); users != nil || err != nil {
		t.Errorf("without a file: got %v, %v", users, err)
	}
	if err := os.Mkdir(dir+"/passwd", 0o755); err != nil {
		t.Fatal(err)
	}
	if users, err := readEntries(configDir(dir), "passwd", 7, parseUser); err == nil {
		t.Errorf("got %v and no error", users)
	}
}

// This tells most with GOARCH=386 or arm.
func TestIDsAboveTwoBillion(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/passwd", []byte("big:x:3000000000:4000000000::/:/bin/sh\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	id, _ := ParseID("3000000000")
	user, err := configDir(dir).findUser(idField, FormatID(id))
	if err != nil || Number(user.UID) != 3000000000 || FormatID(user.GID) != "4000000000" {
		t.Errorf("got %+v, %v", user, err)
	}
}
