package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runBare runs xssh with no -c, and returns all that it printed.
func runBare(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var out lockedText
	if status := Main(args, &out, &out); status != wantStatus {
		t.Fatalf("xssh %q exited %d, not %d\n%s", args, status, wantStatus, out.String())
	}
	return out.String()
}

// newHome gives a test an empty home folder, and enters it.
func newHome(t *testing.T) *fleet {
	home := &fleet{t: t, dir: t.TempDir()}
	t.Setenv("HOME", home.dir)
	t.Setenv("XSSH_STATE_DIR", t.TempDir())
	t.Chdir(home.dir)
	return home
}

func TestInitWritesASiteThatWorks(t *testing.T) {
	home := newHome(t)
	wantParts(t, runBare(t, exitOK, "--init", "new/site"), "Wrote a site to new/site", "salt/top.sls")
	for _, role := range []string{"master", "minion"} {
		home.write("new/site/"+role+".d/test.conf", "root_dir: @DIR@/var")
	}
	t.Chdir("new/site/salt")
	if out := runBare(t, exitOK, "--offline", "--strict", "*", "state.check"); strings.Contains(out, "warning:") {
		t.Error(out)
	}
	runBare(t, exitOK, "--local", "--id", "laptop", "state.apply")
	if got := home.read("xssh-hello.txt"); got != "Hello from laptop.\n" {
		t.Errorf("the state wrote %q", got)
	}
}

func TestInitTakesHostsFromTheSSHConfig(t *testing.T) {
	home := newHome(t)
	wantParts(t, runBare(t, exitUsage, "--init", "--roster", "sshconfig"), "cannot read the ssh config")
	home.write(".ssh/config", "Host web1 010 no a{{b}}:c\n  Port 2201\nHost web1 *.example.com !old\n  User deploy\n")
	runBare(t, exitOK, "--init", "--roster", "sshconfig")
	home.write("master.d/test.conf", "root_dir: @DIR@/var")
	got := runBare(t, exitOK, "-H", "--out=json", "--out-indent=-1")
	if want := `{"010": "010", "a{{b}}:c": "a{{b}}:c", "no": "no", "web1": "web1"}`; strings.TrimSpace(got) != want {
		t.Errorf("the hosts are %s", got)
	}
}

func TestInitWritesAllOrNothing(t *testing.T) {
	home := newHome(t)
	home.write("used/salt/top.sls", "mine")
	home.write("blocked/salt", "a file")
	if err := os.Symlink("elsewhere", "roster"); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"--init used":               "would overwrite used/salt/top.sls",
		"--init blocked":            "not a directory",
		"--init":                    "would overwrite roster",
		"--init a b":                "one folder",
		"--init a --sudo":           "--init and --sudo",
		"--init a --roster ansible": "--roster sshconfig",
	} {
		wantParts(t, runBare(t, exitUsage, strings.Fields(line)...), want)
	}
	top, _ := filepath.Glob("*")
	below, _ := filepath.Glob("*/*")
	if got := strings.Join(append(top, below...), " "); got != "blocked roster used blocked/salt used/salt" || home.read("used/salt/top.sls") != "mine" {
		t.Errorf("there is now: %s", got)
	}
}
