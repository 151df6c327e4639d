package ssh

import (
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestAuthorizedKeys(t *testing.T) {
	me, err := account.LookupUID(os.Geteuid())
	if err != nil {
		t.Skip(err)
	}
	h := statetest.New(t)
	path := h.Write("keys", "# mine\nssh-rsa AAAA old\nssh-rsa DDDD odd\rcomment\n")
	with := func(more ...any) []any { return append(more, "user", me.Name, "config", path) }
	h.Converge("ssh_auth.present", with("name", "AAAA", "comment", "new", "options", "no-pty")...)
	h.Converge("ssh_auth.present", with("name", "from a file", "source", h.Write("more", "ssh-ed25519 BBBB b\nssh-rsa CCCC c\n"))...)
	h.Converge("ssh_auth.absent", with("name", "ssh-rsa CCCC other")...)
	h.Want("keys", "# mine\nno-pty ssh-rsa AAAA new\nssh-rsa DDDD odd\rcomment\nssh-ed25519 BBBB b\n")
	h.Fails("one line", "ssh_auth.present", with("name", "ssh-rsa AAAA a\nssh-rsa EEEE e")...)
	h.Fails("one line", "ssh_auth.absent", with("name", "ssh-rsa AAAA a\nssh-ed25519 BBBB b")...)
	h.Fails("item 2", "ssh_auth.manage", with("ssh_keys", []string{"AAAA", "*"})...)
	h.Converge("ssh_auth.manage", with("ssh_keys", "ssh-ed25519 BBBB b")...)
	h.Want("keys", "# mine\nssh-ed25519 BBBB b\n")
}

func TestKnownHosts(t *testing.T) {
	h := statetest.New(t)
	path := h.Write("known", "git.test ssh-ed25519 AAAA\nother.test ssh-rsa AAAA\n")
	server := []any{"name", "git.test", "config", path, "enc", "ed25519", "key", "BBBB", "hash_known_hosts", false}
	h.Fails("fingerprint", "ssh_known_hosts.present", append(server, "fingerprint", "00")...)
	before := testkit.Must(os.Stat(path))
	h.Converge("ssh_known_hosts.present", server...)
	if !os.SameFile(before, testkit.Must(os.Stat(path))) {
		t.Error("the file was replaced, so a bind mount of it would not see the key")
	}
	h.Converge("ssh_known_hosts.absent", "name", "other.test", "config", path)
	h.Want("known", "git.test ssh-ed25519 BBBB\n")
}

func TestAServerIsAskedOnce(t *testing.T) {
	for _, enc := range []string{"", "rsa,ed25519", "rsa-sha2-512"} {
		h := statetest.New(t)
		dir := testkit.StandIn(t, "ssh-keyscan", "echo asked >>$here/log; echo git.test ssh-rsa AAAA")
		server := []any{"name", "git.test", "config", h.Path("known"), "enc", enc}
		if got := h.Apply("ssh_known_hosts.present", server...); got.Outcome != state.Succeeded {
			t.Errorf("enc %q: %s", enc, got.Comment)
		}
		testkit.WantOutput(t, "cat "+dir+"/log", "asked")
		h.Unchanged("ssh_known_hosts.present", server...)
	}
}

func TestAFileOfKeysAsPeopleSaveIt(t *testing.T) {
	me, err := account.LookupUID(os.Geteuid())
	if err != nil {
		t.Skip(err)
	}
	h := statetest.New(t)
	var logged strings.Builder
	h.Env.Log = slog.New(slog.NewTextHandler(&logged, nil))
	h.Serve("team.pub", "\uFEFFssh-rsa AAAA a\r\n\r\n# left\r\nssh-rsa BBBB b\r\nssh-rsa CCC\r\n")
	args := []any{"name", "team", "source", "salt://team.pub", "user", me.Name, "config", h.Path("keys")}
	h.Converge("ssh_auth.present", args...)
	h.Want("keys", "ssh-rsa AAAA a\nssh-rsa BBBB b\n")
	if got := logged.String(); !strings.Contains(got, "team.pub, line 5") || strings.Contains(got, "line 3") {
		t.Errorf("the warnings are %q", got)
	}
	h.Converge("ssh_auth.absent", args...)
	h.Want("keys", "")
}
