package runnerbuild

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	_ "github.com/xssh/xssh" // fills ownsource.Files
	"github.com/xssh/xssh/internal/ownsource"
)

const module = "github.com/xssh/xssh/"

func TestRunnerIsEmbeddedWholeAndStaysLean(t *testing.T) {
	const format = `{{.ImportPath}} {{join .GoFiles " "}} {{join .EmbedFiles " "}}`
	listing, err := exec.Command("go", "list", "-deps", "-f", format, module+"cmd/xssh-thin").Output()
	if err != nil {
		t.Fatal(err)
	}
	forbidden := map[string]string{
		"golang.org/x/crypto/ssh":  "SSH is the controller's business",
		"github.com/pkg/sftp":      "SSH is the controller's business",
		"github.com/urfave/cli/v2": "the command line is the controller's business",
		module + "internal/output": "printing is the controller's business",
		module + "internal/manual": "the reference is large, and is read on the controller",
		"testing":                  "it is for tests",
		module[:len(module)-1]:     "the runner would carry its own source",
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		if why := forbidden[fields[0]]; why != "" {
			t.Errorf("the runner imports %s, but %s", fields[0], why)
		}
		if folder, ours := strings.CutPrefix(fields[0], module); ours {
			for _, file := range fields[1:] {
				if _, err := fs.Stat(ownsource.Files, folder+"/"+file); err != nil || strings.Contains(file, "testdata/") {
					t.Errorf("the runner needs %s/%s, which source.go leaves out", folder, file)
				}
			}
		}
	}
}

func TestFingerprintFollowsOnlyTheInputs(t *testing.T) {
	fingerprint := func(pairs ...string) string {
		source := fstest.MapFS{}
		for i := 0; i < len(pairs); i += 2 {
			source[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
		}
		id, err := Fingerprint(source)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	base := fingerprint("a/a.go", "one")
	if fingerprint("a/a.go", "two") == base || fingerprint("a/b.go", "one") == base || fingerprint("a/a.go", "one", "a/a.py", "") == base {
		t.Error("another source has the same fingerprint")
	}
	if fingerprint("a/a.go", "one", "a/a_test.go", "x", "a/testdata/x", "x") != base {
		t.Error("tests change the fingerprint")
	}
}

func TestCompilerStillHashesEmbeddedFiles(t *testing.T) {
	sums := compilerSums(ownsource.Files)
	if len(sums) == 0 {
		t.Fatal("embed.FS has changed, so every run now hashes the whole source")
	}
	contents := map[string]string{}
	for _, file := range sums {
		content, err := fs.ReadFile(ownsource.Files, file.name)
		if other, seen := contents[string(file.sum)]; err != nil || seen && other != string(content) {
			t.Errorf("%s shares its hash with another content: %v", file.name, err)
		}
		contents[string(file.sum)] = string(content)
	}
}

func TestCachedCreatesOnce(t *testing.T) {
	dir := t.TempDir()
	folders := []string{filepath.Join(os.DevNull, "unusable"), dir}
	var created atomic.Int32
	get := func() {
		content, err := Cached(t.Context(), folders, "runner", func() ([]byte, error) {
			created.Add(1)
			return []byte("built"), nil
		})
		if string(content) != "built" || err != nil {
			t.Errorf("got %q, %v", content, err)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(get)
	}
	if callers.Wait(); created.Load() != 1 {
		t.Errorf("created %d times", created.Load())
	}
	if err := os.Chmod(filepath.Join(dir, "runner"), 0o666); err != nil {
		t.Fatal(err)
	}
	if get(); created.Load() != 2 {
		t.Error("trusted a file that anyone can write")
	}
}

func TestSlowBuildHoldsUpOnlyItsOwnRunner(t *testing.T) {
	folders := []string{t.TempDir()}
	quick := func() ([]byte, error) { return nil, nil }
	_, _ = Cached(t.Context(), folders, "slow", func() ([]byte, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := Cached(ctx, folders, "other", quick); err != nil {
			t.Errorf("another runner: %v", err)
		}
		if _, err := Cached(ctx, folders, "slow", quick); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the same runner: %v", err)
		}
		return nil, nil
	})
}

func BenchmarkFingerprint(b *testing.B) {
	for b.Loop() {
		if _, err := Fingerprint(ownsource.Files); err != nil {
			b.Fatal(err)
		}
	}
}
