package hostfs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAbsolute(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", "/home/me")
	if err := os.MkdirAll(dir+"/a/b/c", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("a/b", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		"~/x":                "/home/me/x",
		"/a//b/":             "/a/b",
		"/a/..b":             "/a/..b",
		"/no/such/../x":      "/no/x",
		dir + "/link/../x":   dir + "/a/x",
		dir + "/link/c/../x": dir + "/link/x",
		"~no-such-user/x":    "",
		"":                   "",
	} {
		if got, err := Absolute(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and the error %v, want %q", given, got, err, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for given, want := range map[string]int64{"12": 12, "3b": 3, "2k": 2048, "1.5 MiB": 1536 << 10, "2GB": 2e9, "": -1, "k": -1, "1x": -1, "1kx": -1} {
		if got, _, err := ParseSize(given); err == nil && got != want || err != nil && want != -1 {
			t.Errorf("%q gave %d and the error %v, want %d", given, got, err, want)
		}
	}
}

func TestInsideGoesOnAfterAFileHasVanished(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/last", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	err := Perms{Mode: ModeOf(0o400)}.ApplyInside(t.Context(), dir, "gone", "last")
	if info, _ := os.Stat(dir + "/last"); err != nil || info.Mode() != 0o400 {
		t.Errorf("got the mode %v and the error %v", info.Mode(), err)
	}
}
