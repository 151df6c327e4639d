package e2e

import (
	"encoding/json"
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
	runners := filepath.Join(buildFolder, "runners")
	if err := goTool("run", "./tools/runners", "-o", runners, runtime.GOOS+"-"+runtime.GOARCH); err != nil {
		return "", err
	}
	// An overlay keeps the runners out of the checkout, where they would go stale.
	replacements := map[string]string{}
	files, _ := filepath.Glob(runners + "/*")
	for _, file := range files {
		replacements[filepath.Join("thin", "runners", filepath.Base(file))] = file
	}
	overlay, binary := filepath.Join(buildFolder, "overlay.json"), filepath.Join(buildFolder, "xssh")
	text, _ := json.Marshal(map[string]any{"Replace": replacements})
	if err := os.WriteFile(overlay, text, 0o644); err != nil {
		return "", err
	}
	return binary, goTool("build", "-tags", "release", "-overlay", overlay, "-o", binary, "./cmd/xssh")
})

func goTool(args ...string) error {
	command := exec.Command("go", args...)
	command.Dir = ".."
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go %v: %w\n%s", args, err, out)
	}
	return nil
}

func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
