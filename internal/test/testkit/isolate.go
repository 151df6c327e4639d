package testkit

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Isolate runs a top-level test again as root with its own mounts and network, and reports whether this is that run.
// There each of the directories is a temporary copy, or empty if its name ends in a slash, so real programs may change them.
//
//	if !testkit.Isolate(t, "/etc", "/home/") {
//		return
//	}
func Isolate(t *testing.T, dirs ...string) bool {
	t.Helper()
	const variable = "XSSH_TEST_OUTER_MOUNTS"
	NeedRoot(t)
	own, err := os.Readlink("/proc/self/ns/mnt")
	if err != nil {
		Missing(t, "namespaces")
	}
	if outer := os.Getenv(variable); outer == "" || outer == own {
		again := exec.Command(NeedProgram(t, "unshare"), "--mount", "--propagation=private", "--net", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), variable+"="+own, "TMPDIR="+SharedDir(t))
		if testing.Verbose() {
			again.Args = append(again.Args, "-test.v")
		}
		printed, err := again.CombinedOutput()
		if t.Logf("%s", printed); err != nil {
			t.Fatal(err)
		}
		return false
	}
	for _, dir := range dirs {
		copied := Must(os.MkdirTemp("", "copy")) // removed by the outer run, once nothing is mounted
		Check(t, os.Chmod(copied, 0o755))
		if !strings.HasSuffix(dir, "/") {
			Run(t, "cp", "-a", dir+"/.", copied)
		}
		Run(t, "mount", "--bind", copied, dir)
	}
	return true
}

// SharedDir returns a temporary directory that other users may enter, with a path short enough for a socket.
func SharedDir(t testing.TB) string {
	t.Helper()
	dir := Must(os.MkdirTemp("", "xssh"))
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	Check(t, os.Chmod(dir, 0o755))
	return dir
}

// Run returns what a program prints, less the last line break, and ends the test if it fails.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = "/"
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, printed)
	}
	return strings.TrimSuffix(string(printed), "\n")
}

// WantOutput fails the test unless a shell script prints this text.
func WantOutput(t testing.TB, script, want string) {
	t.Helper()
	if got := Run(t, "sh", "-c", script); got != want {
		t.Errorf("%s printed %q, want %q", script, got, want)
	}
}
