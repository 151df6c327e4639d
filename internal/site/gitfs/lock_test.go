package gitfs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// lock returns the text of the file.
func (f *fixture) lock(only string) string {
	f.t.Helper()
	path, _, err := f.remotes().Lock(f.t.Context(), only)
	testkit.Check(f.t, err)
	return string(testkit.Must(os.ReadFile(path)))
}

func TestRunsObeyTheLockWhileItExists(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	first := f.repo.Commit("file", "one")
	f.repo.Git("tag", "-am", "release", "1.10")
	dev := f.branch("dev", "file", "dev")
	f.branch("hidden")
	f.configure("gitfs_saltenv_blacklist: [hidden]\ngitfs_remotes: ['@HTTP@/tree']")
	want := fmt.Sprintf(`# The commits that runs use. Written by: xssh --run fileserver.lock
version: 1
remotes:
  %s/tree:
    branches:
      dev: %s
      master: %s
    tags:
      '1.10': %[3]s
`, f.server.URL, dev, first)
	if diff := cmp.Diff(want, f.lock("")); diff != "" {
		t.Error(diff)
	}
	f.wantFetches(1)
	f.repo.Commit("file", "two")
	f.branch("later", "file", "later")
	wantLocked := func(options site.Options) {
		t.Helper()
		f.wantFiles(f.openWith(options), "file", "one", "dev:file", "dev", "1.10:file", "one", "later:file", "")
	}
	wantLocked(site.Options{})
	wantLocked(site.Options{Offline: true})
	f.wantFetches(0)
	f.wantLog("")

	// As a colleague has it: with no cache, and saved on Windows.
	f.dropCache()
	testkit.Write(t, f.path("xssh.lock"), "\ufeff"+strings.ReplaceAll(want, "\n", "\r\n"), 0o644)
	wantLocked(site.Options{})
	wantLocked(site.Options{})
	f.wantFetches(1)

	testkit.Check(t, os.Remove(f.path("xssh.lock")))
	f.wantFiles(f.open(), "file", "two", "later:file", "later")
}

func TestLockedBranchThatIsGoneFailsOnlyItsOwnRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	f.repo.Commit("file", "text")
	gone := f.branch("merged", "file", "merged")
	f.configure("gitfs_remotes: ['@HTTP@/tree']")
	f.lock("")
	f.repo.Git("branch", "-D", "merged")
	f.repo.Git("reflog", "expire", "--expire=all", "--all")
	f.repo.Git("prune", "--expire=all")
	f.repo.Git("tag", "20260101")
	f.dropCache()
	for _, offline := range []bool{false, true} {
		s := f.openWith(site.Options{Offline: offline})
		f.wantLog("the environment merged has no top file")
		f.wantFiles(s, "file", "text", "20260101:file", "")
		_, err := f.read(s, "merged:file")
		testkit.WantError(t, err, "has no commit "+gone)
	}
}

func TestLockMovesOneRemoteOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	other := gittest.Init(t, f.path("other"))
	f.configure("gitfs_remotes: ['@FILE@', '" + other.URL() + "']")
	for i, only := range []string{"", "*/other"} {
		f.repo.Commit("first", fmt.Sprint(i))
		other.Commit("second", fmt.Sprint(i))
		f.lock(only)
	}
	f.wantFiles(f.open(), "first", "0", "second", "1")
	_, _, err := f.remotes().Lock(t.Context(), "*/third")
	testkit.WantError(t, err, "no remote matches")
}

func TestLockThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	commit := f.repo.Commit("file", "text")
	f.configure("gitfs_remotes: ['@FILE@']")
	good := f.lock("")
	f.repo.Git("tag", "v2")
	for text, want := range map[string]string{
		"gitfs_remotes: ['@FILE@']\ngitfs_base: v2\ngitfs_fallback: master": `does not pin "v2" of ` + f.repo.URL(),
		"gitfs_remotes: ['@FILE@', '@FILE@/.git']":                          "does not pin " + f.repo.URL() + "/.git",
	} {
		f.configure(text)
		f.wantRefusal(want, "fileserver.lock")
	}

	f.configure("gitfs_remotes: [{'@FILE@': [base: gone]}]")
	_, _, err := f.remotes().Lock(t.Context(), "")
	testkit.WantError(t, err, `"gone"`)
	if got := string(testkit.Must(os.ReadFile(f.path("xssh.lock")))); got != good {
		t.Errorf("a failure has changed the file to:\n%s", got)
	}

	f.configure("gitfs_remotes: ['@FILE@']")
	for text, want := range map[string]string{
		"":                                       "is empty",
		good + "<<<<<<< HEAD\nversion: 1\n":      "xssh.lock:",
		strings.Replace(good, commit, "HEAD", 1): "xssh.lock:6: master must be the full id",
		strings.Replace(good, "branches", "twigs", 1):             "xssh.lock:5: twigs must be",
		strings.Replace(good, commit, strings.Repeat("a", 40), 1): "has no commit aaaa",
	} {
		testkit.Write(t, f.path("xssh.lock"), text, 0o644)
		f.wantRefusal(want)
		f.lock("")
		f.wantFiles(f.open(), "file", "text")
	}
	testkit.Write(t, f.path("xssh.lock"), "version: 2", 0o644)
	f.wantRefusal("version 2", "use a newer xssh")
	_, _, err = f.remotes().Lock(t.Context(), "")
	testkit.WantError(t, err, "use a newer xssh")
}
