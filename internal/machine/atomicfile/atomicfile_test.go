package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/testkit"
)

// scene makes a folder with a file "old", a hard link to it, and links that lead to it and nowhere.
func scene(t *testing.T) string {
	dir := t.TempDir()
	testkit.Check(t, os.WriteFile(dir+"/old", []byte("before"), 0o640))
	testkit.Check(t, os.Link(dir+"/old", dir+"/twin"))
	testkit.Check(t, os.Symlink("old", dir+"/link"))
	testkit.Check(t, os.Symlink("nowhere", dir+"/dangling"))
	testkit.Check(t, os.Symlink("loop", dir+"/loop"))
	testkit.Check(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	return dir
}

func regularFiles(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	testkit.Check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode().IsRegular() {
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			files[entry.Name()] = fmt.Sprintf("%o %s", info.Sys().(*syscall.Stat_t).Mode&0o7777, text)
		}
	}
	return files
}

func TestWrite(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	refuse := func(temporary string) error {
		text, _ := os.ReadFile(temporary)
		return fmt.Errorf("refused %s in %s", text, filepath.Ext(temporary))
	}
	for _, c := range []struct {
		name, path string
		options    Options
		broken     bool
		changed    map[string]string
		fault      string
	}{
		{name: "new file", path: "new", changed: map[string]string{"new": "644 new"}},
		{name: "keeps the mode", path: "old", changed: map[string]string{"old": "640 new"}},
		{name: "sets the mode", path: "old", options: Options{Mode: arg.Mode{Bits: 0o4711, Set: true}}, changed: map[string]string{"old": "4711 new"}},
		{name: "through a link", path: "link", changed: map[string]string{"old": "640 new"}},
		{name: "through a dangling link", path: "dangling", changed: map[string]string{"nowhere": "644 new"}},
		{name: "over a link", path: "link", options: Options{NoFollow: true}, changed: map[string]string{"link": "644 new"}},
		{name: "keeps hard links", path: "old", options: Options{KeepLinks: true}, changed: map[string]string{"old": "640 new", "twin": "640 new"}},
		{name: "refused", path: "old", options: Options{Check: refuse, Suffix: ".conf"}, fault: "refused new in .conf"},
		{name: "broken source", path: "old", broken: true, fault: "cut off"},
		{name: "link loop", path: "loop", fault: "too many"},
		{name: "special file", path: "fifo", fault: "not a regular file"},
		{name: "no folder", path: "no/file", fault: "cannot create a file in"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := scene(t)
			want := regularFiles(t, dir)
			for name, state := range c.changed {
				want[name] = state
			}
			var content io.Reader = strings.NewReader("new")
			if c.broken {
				content = io.MultiReader(content, iotest.ErrReader(errors.New("cut off")))
			}
			err := Write(filepath.Join(dir, c.path), content, c.options)
			if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("got the error %v, want %q", err, c.fault)
			}
			if diff := cmp.Diff(want, regularFiles(t, dir)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWriteKeepsOwnerAndSetuid(t *testing.T) {
	testkit.NeedRoot(t)
	path := scene(t) + "/old"
	testkit.Check(t, os.Chown(path, 12, 34))
	testkit.Check(t, syscall.Chmod(path, 0o4755))
	testkit.Check(t, Write(path, strings.NewReader("new"), Options{GID: arg.Some(56)}))
	var got syscall.Stat_t
	testkit.Check(t, syscall.Stat(path, &got))
	if got.Uid != 12 || got.Gid != 56 || got.Mode&0o7777 != 0o4755 {
		t.Errorf("got %d:%d %o", got.Uid, got.Gid, got.Mode)
	}
}
