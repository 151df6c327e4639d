package glob

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[odd]")
	for _, name := range []string{"a/1.conf", "a/2.conf", "a/.old.conf", "b/1.conf", ".git/1.conf", "file"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"*/*.conf": "a/1.conf a/2.conf b/1.conf", "*/2.conf": "a/2.conf", "a/[!1]*": "a/2.conf", "a/.*": "a/.old.conf",
		"a/../file": "file", "absent": "", "absent/*": "", "file/*": "",
	} {
		paths, err := Files(dir, pattern)
		if got := strings.ReplaceAll(strings.Join(paths, " "), dir+"/", ""); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", pattern, got, err, want)
		}
	}
	if err := os.Symlink("loop", filepath.Join(dir, "loop")); err != nil {
		t.Fatal(err)
	}
	if paths, err := Files(dir, "loop/*"); err == nil {
		t.Errorf("a folder that cannot be listed gives %v", paths)
	}
}
