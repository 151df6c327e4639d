package ssh

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestOptionsMayQuoteAKeyType(t *testing.T) {
	got, _ := parseKey(`command="echo \" ssh-rsa x",no-pty ssh-ed25519 AAAA my ssh-key` + "\n")
	if want := (Key{`command="echo \" ssh-rsa x",no-pty`, "ssh-ed25519", "AAAA", "my ssh-key"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusesAKeyThatWouldBreakItsLine(t *testing.T) {
	for _, key := range []Key{{"", "ssh-rsa", "AAAA", "a\nssh-rsa BBBB"}, {`command="x`, "ssh-rsa", "AAAA", ""}, {"", "rot13", "AAAA", ""}, {"", "ssh-rsa", "A*", ""}} {
		if key.Check() == nil {
			t.Errorf("%q was accepted", key)
		}
	}
}

func TestKnownHostsKeepsOtherServersAndTypes(t *testing.T) {
	s := Server{Name: "Git.test", Port: 2222, Type: "ed25519", Hash: true}
	kept := "git.test ssh-ed25519 AAAA\n@revoked [git.test]:2222 ssh-ed25519 AAAA\n[git.test]:2222 ssh-rsa BBBB\n"
	keys, _ := s.given("CCCC")
	text := s.WithKeys(kept+"x,[git.test]:2222 ssh-ed25519 AAAA old\n", keys)
	found, _ := s.KeysIn(text)
	if !strings.HasPrefix(text, kept+"|1|") || len(found) != 2 || found[1].Key != "CCCC" {
		t.Errorf("found %v in\n%s", found, text)
	}
}

func TestFollowsOnlyTheLinksThatRootControls(t *testing.T) {
	testkit.NeedRoot(t)
	top, owner := t.TempDir(), account.User{UID: 4321, GID: 4321}
	for _, err := range []error{
		os.Mkdir(top+"/home", 0o755), os.Chown(top+"/home", owner.UID, owner.GID), os.WriteFile(top+"/secret", []byte("secret"), 0o600),
		os.Symlink("home", top+"/by-root"), os.Symlink(top, top+"/home/folder"), os.Symlink("../secret", top+"/home/file"),
		os.Symlink("secret", top+"/planted"), os.Lchown(top+"/planted", owner.UID, owner.GID),
		File{top + "/by-root/.ssh/keys", owner}.Write(t.Context(), "key\n"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if info, err := os.Stat(top + "/home/.ssh/keys"); err != nil || info.Mode() != 0o600 || ownedByUs(info) {
		t.Errorf("the new file is not the user's alone: %v, %v", info, err)
	}
	for _, path := range []string{"/home/folder/secret", "/home/file", "/planted"} {
		file := File{top + path, owner}
		if text, err := file.Read(); err == nil || file.Write(t.Context(), "x") == nil {
			t.Errorf("followed %s, and read %q", path, text)
		}
	}
}

func TestSetKnownHost(t *testing.T) {
	h := statetest.New(t)
	given := setHostArgs{Name: "git.test", Key: "AAAA", Type: "ssh-rsa", Config: h.Path("known")}
	for _, want := range []string{"{'status': 'updated', 'old': None, 'new': [{'hostname': 'git.test', 'key': 'AAAA'", "{'status': 'exists', 'keys': ['AAAA']}"} {
		if got, err := setHost(t.Context(), h.Env, given); err != nil || !strings.HasPrefix(got.String(), want) {
			t.Errorf("got %v and the error %v, want %s", got, err, want)
		}
	}
	h.Want("known", "git.test ssh-rsa AAAA\n")
}
