package ssh

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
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

func TestFunctions(t *testing.T) {
	me := testkit.Must(account.LookupUID(os.Geteuid())).Name
	h := statetest.New(t)
	h.Env.Root = h.Dir
	keys := h.Write("keys", "")
	h.Write("etc/ssh/ssh_host_rsa_key", "private\n")
	h.Write("etc/ssh/ssh_host_rsa_key.pub", "public\n")
	testkit.StandIn(t, "ssh-keyscan", "echo git.test ssh-rsa AAAA")
	const sum = "69:3e:9a:f8:4d:3d:fc:c7:1e:64:0e:00:5b:dc:5e:2e" // of three zero bytes
	const entries = "[{'hostname': 'git.test', 'key': 'AAAA', 'enc': 'ssh-rsa', 'fingerprint': '" + sum + "'}]"
	trust := arg.List{Keywords: data.NewMap("hostname", "git.test", "hash_known_hosts", false, "fingerprint_hash_type", "md5")}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "ssh.set_auth_key", Args: arg.Of(me, "AAAA", "rsa", "mine", "no-pty", keys), Want: "new"},
		{Function: "ssh.set_auth_key", Args: arg.Of(me, "BBBB", "rsa", "", nil, keys), Want: "new"},
		{Function: "ssh.set_auth_key", Args: arg.Of(me, "BBBB", "rsa", "b", nil, keys), Want: "replace"},
		{Function: "ssh.rm_auth_key", Args: arg.Of(me, "AAAA\nBBBB", keys), WantErr: "one line"},
		{Function: "ssh.rm_auth_key", Args: arg.Of(me, "ssh-rsa BBBB b", keys), Want: "Key removed"},
		{Function: "ssh.rm_auth_key", Args: arg.Of(me, "BBBB", keys), Want: "Key not present"},
		{Function: "ssh.auth_keys", Args: arg.Of(me, keys, "md5"), Want: "{'AAAA': {'enc': 'ssh-rsa', 'comment': 'mine', 'options': ['no-pty'], 'fingerprint': '" + sum + "'}}"},
		{Function: "ssh.host_keys", Want: "{'rsa': 'private', 'rsa.pub': 'public'}"},
		{Function: "ssh.recv_known_host_entries", Args: trust, Want: entries},
		{Function: "ssh.set_known_host", Args: trust, Want: "{'status': 'updated', 'old': None, 'new': " + entries + "}"},
		{Function: "ssh.set_known_host", Args: trust, Want: "{'status': 'exists', 'keys': ['AAAA']}"},
		{Function: "ssh.get_known_host_entries", Args: arg.Of(nil, "git.test", nil, nil, "md5"), Want: entries},
	})
	h.Want("etc/ssh/ssh_known_hosts", "git.test ssh-rsa AAAA\n")

	h.Write("etc/ssh/ssh_host_dsa_key.pub/", "")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "ssh.host_keys", WantErr: "ssh_host_dsa_key.pub"},
	})
}
