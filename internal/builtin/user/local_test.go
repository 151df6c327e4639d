package user

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/test/testkit"
)

// The directory service is systemd's user database, which useradd asks too.
func TestLocalAccountsStandBesideThoseOfADirectory(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Write(t, "/etc/nsswitch.conf", "passwd: files systemd\ngroup: files systemd\n", 0o644)
	testkit.Write(t, "/run/userdb/far.user", `{"userName": "far", "uid": 7000, "gid": 7000}`, 0o644)
	testkit.Write(t, "/run/userdb/crew.group", `{"groupName": "crew", "gid": 7001}`, 0o644)
	if _, err := (Scope{}).findUser("far"); err != nil {
		testkit.Missing(t, "libnss-systemd")
	}
	h.Unchanged("user.present", "name", "far", "createhome", false)
	h.Unchanged("user.absent", "name", "far", "local", true)
	h.Unchanged("group.absent", "name", "crew", "local", true)
	h.Converge("group.present", "name", "crew", "gid", 7001, "local", true)
	h.Converge("user.present", "name", "far", "uid", 7000, "groups", "crew", "home", "/home/far", "local", true)
	h.Converge("user.present", "name", "far", "shell", "/bin/false", "local", true)
	if passwd := string(testkit.Must(os.ReadFile("/etc/passwd"))); !strings.HasSuffix(passwd, "far:x:7000:7000::/home/far:/bin/false\n") || !hostfs.IsDir("/home/far") {
		t.Errorf("no such user or home:\n%s", passwd)
	}
	h.Converge("user.absent", "name", "far", "local", true)
	h.Converge("group.absent", "name", "crew", "local", true)
	h.Converge("user.present", "name", "near", "local", true)
}
