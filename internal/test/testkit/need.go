package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// A test that needs what a developer's machine may lack skips without it, except in CI, where it fails.

// NeedRoot ends the test unless it runs as root.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
}

// NeedProgram returns the path of a program, or ends the test.
func NeedProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing ends the test for want of something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s, which CI must provide", what)
	}
	t.Skipf("this test needs %s", what)
}
