package runner

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestInstallVerifiesAndPrunes(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, age := range map[string]time.Duration{
		"upload-1": 0, "upload-2": time.Minute, "upload-3": 2 * time.Hour, "notes": 1000 * time.Hour,
		"runner-a": time.Hour, "runner-b": 2 * time.Hour, "runner-c": 3 * time.Hour, "runner-d": 1000 * time.Hour,
	} {
		if err := os.WriteFile(name, []byte("program"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(name, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	if install("upload-1", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte("program, whole"))), "runner-damaged") == nil {
		t.Error("installed a damaged upload")
	}
	if err := install("upload-1", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte("program"))), "runner-new"); err != nil {
		t.Fatal(err)
	}
	prune("runner-new")
	got, _ := filepath.Glob("*")
	if diff := cmp.Diff([]string{"notes", "runner-a", "runner-b", "runner-new", "upload-2"}, got); diff != "" {
		t.Error(diff)
	}
}
