package gitcmd

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestHeadTellsCommitAndDirt(t *testing.T) {
	work := gittest.Init(t, realPath(t.TempDir()))
	repo, cache := Repo{Dir: work.Dir}, filepath.Join(work.Dir, "var", "cache")
	want := func(when string, want Head) {
		t.Helper()
		if got, err := repo.Head(t.Context(), cache); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", when, got, err, want)
		}
	}
	want("empty", Head{Branch: "master"})
	commit := work.Commit("salt/top.sls", "one", ".gitignore", "*.log")
	// As in a hook of another repository.
	t.Setenv("GIT_DIR", filepath.Join(gittest.Init(t, t.TempDir()).Dir, ".git"))
	testkit.Write(t, filepath.Join(cache, "file"), "", 0o600)
	testkit.Write(t, filepath.Join(work.Dir, "run.log"), "", 0o600)
	want("clean", Head{commit, "master", false})
	testkit.Write(t, filepath.Join(work.Dir, "salt/new.sls"), "", 0o644)
	want("with a new file", Head{commit, "master", true})
	testkit.Check(t, os.Rename(filepath.Join(work.Dir, "salt/new.sls"), filepath.Join(work.Dir, "salt/top.sls")))
	want("with a changed file", Head{commit, "master", true})

	if top := WorkTree(filepath.Join(work.Dir, "salt")); top != work.Dir {
		t.Errorf("the work tree is %q", top)
	}
	for revision, want := range map[string]string{"master": commit, commit[:8]: commit, "other": "", "--all": ""} {
		if got, err := repo.Commit(t.Context(), revision); got != want || err != nil {
			t.Errorf("%s is %q, %v", revision, got, err)
		}
	}
}

func TestCommitBecomesAFolderByteForByte(t *testing.T) {
	t.Parallel()
	work, large := gittest.Init(t, t.TempDir()), strings.Repeat("0123456789\n", 20000)
	commit := work.Commit(".gitattributes", "* export-ignore eol=crlf", "a b/ü\n/tool", "#!/bin/sh\n", "large", large, "link", "-> large")
	dir := testkit.Must(Cache{t.TempDir()}.Commit(t.Context(), Repo{Dir: work.Dir}, commit))
	if testkit.Must(hostfs.ReadText(filepath.Join(dir, "large"))) != large || testkit.Must(os.Readlink(filepath.Join(dir, "link"))) != "large" {
		t.Error("the file or the link differs")
	}
	for name, want := range map[string]os.FileMode{"a b/ü\n/tool": 0o755, "large": 0o644} {
		if got := testkit.Must(os.Stat(filepath.Join(dir, name))).Mode(); got != want {
			t.Errorf("%q has the mode %v", name, got)
		}
	}
}

func TestExportStaysInItsFolder(t *testing.T) {
	t.Parallel()
	work, parent := gittest.Init(t, t.TempDir()), t.TempDir()
	work.Commit("file", "text")
	for _, name := range []string{"..", ".GIT"} {
		tree := testkit.Run(t, "sh", "-c", `cd "$0" && printf '040000 tree %s\t%s\n' $(git rev-parse HEAD:) "$1" | git mktree`, work.Dir, name)
		_, err := Cache{parent}.Commit(t.Context(), Repo{Dir: work.Dir}, tree)
		testkit.WantError(t, err, "would not check out")
	}
	if left := testkit.Must(os.ReadDir(parent)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestCacheKeepsOnlyWholeFoldersInUse(t *testing.T) {
	t.Parallel()
	cache, long := Cache{t.TempDir()}, time.Now().Add(-2*unusedLife)
	fill := func(dir string) error { return os.WriteFile(filepath.Join(dir, "file"), nil, 0o600) }
	unused, used := testkit.Must(cache.Folder("unused", fill)), testkit.Must(cache.Folder("used", fill))
	testkit.Check(t, errors.Join(os.Chtimes(unused, long, long), os.Chtimes(used, long, long)))
	testkit.Must(cache.Folder("used", nil))
	_, err := cache.Folder("half", func(dir string) error { return errors.Join(fill(dir), errors.New("cut short")) })
	testkit.WantError(t, err, "cut short")
	if left := testkit.Must(os.ReadDir(cache.Dir)); len(left) != 1 || left[0].Name() != "used" {
		t.Errorf("the cache holds %v", left)
	}
}
