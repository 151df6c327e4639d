package user

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/crypt"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/state"
)

func bind(function string, args ...any) (state.State, error) {
	s, _, err := state.Lookup(function).Bind(data.NewMap(append([]any{"name", "ana"}, args...)...))
	return s, err
}

func TestWantedHash(t *testing.T) {
	hashed, _ := crypt.Hash("secret", "salt", "sha256")
	for _, test := range []struct {
		stored, want string
		args         []any
	}{
		{"old", "new", []any{"password", "new"}},
		{"!new", "new", []any{"password", "new"}},
		{"old", "old", []any{"password", "new", "enforce_password", false}},
		{"!!", "new", []any{"password", "new", "enforce_password", false}},
		{"old", "", []any{"password", "new", "empty_password", true}},
		{"old", "!new", []any{"password", "new", "password_lock", true}},
		{"!new", "!new", []any{"password", "new", "password_lock", true}},
		{"!old", "old", []any{"password_lock", false}},
		{"!", "refused", []any{"password_lock", false}},
		{hashed, hashed, []any{"password", "secret", "hash_password", true}},
	} {
		s, err := bind("user.present", test.args...)
		if err != nil {
			t.Fatal(err)
		}
		got, err := s.(Present).wantedShadow(Shadow{Hash: test.stored})
		if err != nil {
			got.Hash = "refused"
		}
		if got.Hash != test.want {
			t.Errorf("%q with %v becomes %q, want %q", test.stored, test.args, got.Hash, test.want)
		}
	}
}

func TestRefusesTextThatWouldBreakTheFiles(t *testing.T) {
	for _, test := range [][]any{
		{"user.present", "name", "-o"},
		{"user.present", "password", "hunter2\nroot:x"},
		{"user.present", "fullname", "a,b"},
		{"user.present", "shell", "/bin/sh:x"},
		{"user.present", "groups", []string{"a:b"}},
		{"group.present", "members", []string{}, "addusers", "bo"},
		{"group.present", "delusers", "bo", "addusers", "bo"},
	} {
		if _, err := bind(test[0].(string), test[1:]...); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", test, err)
		}
	}
}

func TestAnIDOfZeroCounts(t *testing.T) {
	s, err := bind("user.present", "uid", 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.(Present).wantedEntry(account.User{Name: "ana", UID: 1000}, false); err == nil || !strings.Contains(err.Error(), "the uid is 1000, not 0") {
		t.Errorf("got %v", err)
	}
}
