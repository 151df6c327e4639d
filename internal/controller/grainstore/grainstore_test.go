package grainstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestACostlyGrainKeepsTheValueLastRead(t *testing.T) {
	store := Store{Dir: filepath.Join(t.TempDir(), "grains")}
	lazy := data.NewMap("os", "Debian", "pid", 7)
	lazy.SetLazy("fqdn", func() data.Value { panic("saving read a lazy grain") })
	for _, step := range []struct {
		saved *data.Map
		want  string
	}{
		{lazy, "{'os': 'Debian'} [fqdn]"},
		{data.NewMap("os", "Alpine", "fqdn", "a.test"), "{'os': 'Alpine', 'fqdn': 'a.test'} []"},
		{lazy, "{'os': 'Debian', 'fqdn': 'a.test'} []"},
	} {
		saveErr := store.Save("../web/1", step.saved)
		seen, err := store.Load("../web/1")
		if got := fmt.Sprint(seen.Grains, seen.Unread); got != step.want {
			t.Errorf("got %s, not %s: %v", got, step.want, errors.Join(saveErr, err))
		}
	}
	if files, _ := os.ReadDir(store.Dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestLoad(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	if seen, err := store.Load("never"); err != nil || seen.Grains.Len() != 0 {
		t.Errorf("a host never reached: %v, %v", seen, err)
	}
	for _, text := range []string{`{"version": 2, "grains": {}}`, `{"version": 1}`, `{"version": 1, "gra`} {
		if err := os.WriteFile(filepath.Join(store.Dir, "web.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Load("web"); err == nil || !strings.Contains(err.Error(), "web.json") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestUnchangedGrainsAreNotWrittenAgain(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	var files [2]os.FileInfo
	for pid := range files {
		saveErr := store.Save("web", data.NewMap("osrelease_info", data.Tuple{int64(12)}, "pid", pid))
		file, err := os.Open(filepath.Join(store.Dir, "web.json")) // kept open, so that a new file cannot get its inode
		if err != nil {
			t.Fatal(saveErr, err)
		}
		defer file.Close()
		files[pid], _ = file.Stat()
	}
	if !os.SameFile(files[0], files[1]) {
		t.Error("the file was replaced")
	}
}
