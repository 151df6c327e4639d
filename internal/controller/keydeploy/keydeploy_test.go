package keydeploy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/sshrun"
)

func TestAKeyIsMadeOnceAndAddedOnce(t *testing.T) {
	home := t.TempDir()
	path, authorized := filepath.Join(home, "pki/ssh/salt-ssh.rsa"), filepath.Join(home, ".ssh/authorized_keys")
	line, err := EnsureKey(path, "")
	again, errAgain := EnsureKey(path, "")
	if public, _ := os.ReadFile(path + ".pub"); again != line || string(public) != line+"\n" {
		t.Fatalf("made %q, then found %q and %q: %v", line, again, public, errors.Join(err, errAgain))
	}

	server, err := sshtest.Start(sshtest.Options{Home: home, Password: "secret", Noise: "Welcome!\n"})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	conn, err := (&sshrun.Dialer{ConfigFile: "none"}).Dial(t.Context(), sshrun.Host{
		Address: server.Host, Port: server.Port, Password: "secret", HostKeys: sshrun.IgnoreHostKeys,
		Options: []string{"PreferredAuthentications=password"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	before := "# " + line + "\nssh-ed25519 AAAA unterminated"
	err = errors.Join(os.Mkdir(filepath.Dir(authorized), 0o700), os.WriteFile(authorized, []byte(before), 0o600),
		Authorize(t.Context(), conn, line), Authorize(t.Context(), conn, line))
	if got, _ := os.ReadFile(authorized); err != nil || string(got) != before+"\n"+line+"\n" {
		t.Errorf("authorized_keys is %q: %v", got, err)
	}

	if err := errors.Join(os.RemoveAll(home+"/.ssh"), os.WriteFile(home+"/.ssh", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := Authorize(t.Context(), conn, line); err == nil || !strings.Contains(err.Error(), "mkdir") {
		t.Errorf("with a file in place of .ssh: %v", err)
	}
}
