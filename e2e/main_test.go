package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var buildFolder string

func TestMain(m *testing.M) {
	status := m.Run()
	if buildFolder != "" {
		_ = os.RemoveAll(buildFolder)
	}
	os.Exit(status)
}

// build makes a release binary, since one case runs it as a user who has no Go. XSSH names a ready one.
var build = sync.OnceValues(func() (string, error) {
	if ready := os.Getenv("XSSH"); ready != "" {
		return filepath.Abs(ready)
	}
	var err error
	if buildFolder, err = os.MkdirTemp("", "xssh-e2e-"); err != nil {
		return "", err
	}
	binary := filepath.Join(buildFolder, "xssh")
	for _, args := range [][]string{
		{"build", "-o", binary, "./cmd/xssh"},
	} {
		_ = runtime.GOOS
		command := exec.Command("go", args...)
		command.Dir = ".."
		if out, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("go %v: %w\n%s", args, err, out)
		}
	}
	return binary, nil
})

func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
