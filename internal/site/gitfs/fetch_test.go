package gitfs_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestRunSeesOneFetchOfEachRemote(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	f.repo.Commit("file", "one", "pillar/top.sls", "")
	f.repo.Git("tag", "moving")
	f.branch("dev", "file", "dev")
	f.configure("gitfs_remotes: ['@HTTP@/tree', {'@HTTP@/tree': [mountpoint: again]}]\next_pillar: [git: [{'master @HTTP@/tree': [root: pillar]}]]")
	first := f.open()
	f.wantFetches(1)

	f.repo.Git("commit", "--amend", "-qm", "history is rewritten")
	f.repo.Commit("file", "two")
	f.repo.Git("tag", "-f", "moving")
	f.repo.Git("branch", "-D", "dev")
	f.branch("dev/next", "file", "next")
	f.wantFiles(f.openWith(site.Options{Beside: first}), "file", "one")
	f.wantFetches(0)
	f.wantFiles(f.open(), "file", "two", "again/file", "two", "moving:file", "two", "dev:file", "", "dev/next:file", "next")
	f.wantFiles(first, "file", "one", "moving:file", "one", "dev:file", "dev")
	f.wantFetches(1)
}

func TestRemotesAreFetchedAtOnce(t *testing.T) {
	t.Parallel()
	const count = 4
	f := newFixture(t).serve("", "")
	f.repo.Commit("file", "text")
	text := "gitfs_remotes:\n"
	for i := range count {
		testkit.Check(t, os.Symlink("tree", f.path(fmt.Sprint("served/", i))))
		text += fmt.Sprintf("- '@HTTP@/%d'\n", i)
	}
	all := make(chan struct{})
	release := sync.OnceFunc(func() { close(all) })
	f.server.Before.Store(new(func(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
		if f.server.Fetches.Load() == count {
			release()
		}
		select {
		case <-all:
		case <-r.Context().Done():
		}
		return w
	}))
	f.configure(text)
	f.wantFiles(f.open(), "file", "text")
}

func TestUnchangedLocalRemoteStartsNoProcess(t *testing.T) {
	f := newFixture(t)
	f.repo.Commit("file", "one", "pillar/top.sls", "")
	f.repo.Git("tag", "v1")
	f.configure("gitfs_remotes: ['@FILE@']\next_pillar: [git: [{'master @FILE@': [root: pillar]}]]")
	f.open()
	calls := filepath.Join(testkit.StandIn(t, "git", `echo "$*" >> "$here/calls"; exec `+testkit.NeedProgram(t, "git")+` "$@"`), "calls")
	f.wantFiles(f.open(), "file", "one")
	if text, err := os.ReadFile(calls); err == nil {
		t.Errorf("git ran: %s", text)
	}
	f.repo.Commit("file", "two")
	f.wantFiles(f.open(), "file", "two")
	f.repo.Git("reset", "-q", "--hard", "v1")
	f.repo.Git("pack-refs", "--all")
	f.wantFiles(f.open(), "file", "one")
}

func TestShallowCloneIsARemote(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("file", "one")
	f.repo.Commit("file", "two")
	f.repo.Git("clone", "-q", "--depth=1", f.repo.URL(), f.path("shallow"))
	f.configure("gitfs_remotes: ['@DIR@/shallow']")
	f.wantFiles(f.open(), "file", "two")
}

func TestOfflineTakesTheLastFetch(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	f.repo.Commit("file", "one")
	f.configure("gitfs_remotes: ['@HTTP@/tree']")
	_, err := f.tryOpen(site.Options{Offline: true})
	testkit.WantError(t, err, "the cache lacks "+f.server.URL, "fileserver.update")
	testkit.Check(t, f.remotes().Update(t.Context()))
	f.wantFetches(1)
	f.repo.Commit("file", "two")
	f.wantFiles(f.openWith(site.Options{Offline: true}), "file", "one")
	f.wantFetches(0)
	f.wantLog("as it was last fetched")

	testkit.Check(t, os.Rename(f.repo.Dir, f.path("gone")))
	f.wantRefusal("cannot fetch " + f.server.URL + "/tree")
	f.wantFiles(f.openWith(site.Options{Offline: true}), "file", "one")
}

func TestPinnedCommitIsFetchedOnlyWhenLacking(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	pinned := f.repo.Commit("file", "pinned", "top.sls", "top", "pillar/top.sls", "")
	f.repo.Commit("file", "newer")
	f.branch("dev", "file", "dev")
	for i, id := range []string{pinned, pinned, pinned[:10]} {
		f.configure(fmt.Sprintf("gitfs_remotes: [{'@HTTP@/tree': [base: '%s']}]\next_pillar: [git: [{'%[1]s @HTTP@/tree': [root: pillar]}]]", id))
		f.wantFiles(f.open(), "file", "pinned", "dev:top.sls", "top")
		f.wantFetches(int64(max(0, 1-i)))
	}
	f.openWith(site.Options{Offline: true})
	f.wantLog("")

	// Another environment is never served stale.
	f.configure("gitfs_remotes: [{'@HTTP@/tree': [base: '" + pinned + "']}]")
	f.branch("dev", "file", "dev 2")
	f.branch("new", "file", "new")
	f.wantFiles(f.open(), "dev:file", "dev 2", "master:file", "newer")
	f.wantFetches(1)
	f.branch("dev", "file", "dev 3", "top.sls", "top 3")
	_, err := f.read(f.open(), "dev:file")
	testkit.WantError(t, err, "newer top file", "run again")
	f.wantFiles(f.open(), "dev:top.sls", "top 3", "dev:file", "dev 3")
	f.branch("dev", "top.sls", "top 4")
	f.wantFiles(f.openWith(site.Options{Saltenv: "dev"}), "dev:top.sls", "top 4")

	// No branch leads to this one.
	loose := f.branch("loose", "file", "loose")
	f.repo.Git("branch", "-D", "loose")
	f.configure("gitfs_remotes: [{'@HTTP@/tree': [base: '" + loose + "']}]")
	f.wantFiles(f.open(), "file", "loose")
}

func TestConcurrentRunsShareTheCache(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.configure("gitfs_remotes: ['@FILE@']")
	for round := range 2 {
		text := fmt.Sprint("round ", round)
		f.repo.Commit("a", text, "z/z", text)
		var runs sync.WaitGroup
		for range 6 {
			runs.Go(func() {
				if s, err := f.tryOpen(site.Options{}); err != nil {
					t.Error(err)
				} else {
					f.wantFiles(s, "a", text, "z/z", text)
				}
			})
		}
		runs.Wait()
	}
}

// stalling sends half of a pack, and then nothing.
type stalling struct {
	http.ResponseWriter
	sent  int
	stall func()
}

func (s *stalling) Write(p []byte) (int, error) {
	if s.sent += len(p); s.sent > 100_000 {
		_ = http.NewResponseController(s.ResponseWriter).Flush()
		s.stall()
		return 0, http.ErrAbortHandler
	}
	return s.ResponseWriter.Write(p)
}

func TestKilledFetchLeavesTheCacheGood(t *testing.T) {
	if dir := os.Getenv("XSSH_TEST_FETCH_IN"); dir != "" {
		(&fixture{t: t, dir: dir}).open()
		return
	}
	t.Parallel()
	f := newFixture(t).serve("", "")
	f.repo.Commit("file", "one")
	f.configure("gitfs_remotes: ['@HTTP@/tree']")
	f.open()
	testkit.Run(t, "sh", "-c", `head -c 400000 /dev/urandom > "$0"/large`, f.repo.Dir)
	f.repo.Commit("file", "two")

	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), "XSSH_TEST_FETCH_IN="+f.dir)
	halfway, killed := make(chan struct{}), make(chan struct{})
	f.server.Before.Store(new(func(w http.ResponseWriter, _ *http.Request) http.ResponseWriter {
		return &stalling{ResponseWriter: w, stall: sync.OnceFunc(func() {
			close(halfway)
			<-killed
		})}
	}))
	testkit.Check(t, run.Start())
	go func() {
		_ = run.Wait()
		close(killed)
	}()
	select {
	case <-halfway:
	case <-killed:
		t.Fatal("the run ended by itself")
	}
	testkit.Check(t, run.Process.Kill())
	<-killed
	f.server.Before.Store(nil)
	// A kill a moment later leaves these.
	for _, name := range []string{"packed-refs.lock", "packed-refs.new", "refs/remotes/origin/master.lock"} {
		testkit.Write(t, filepath.Join(f.inCache("repo.git")[0], name), "", 0o644)
	}
	f.wantFiles(f.openWith(site.Options{Offline: true}), "file", "one")
	f.wantFiles(f.open(), "file", "two")
}

func TestSilentRemoteTimesOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t).serve("", "")
	f.server.Before.Store(new(func(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
		<-r.Context().Done()
		return w
	}))
	f.configure("source_timeout: 0.3\ngitfs_remotes: ['@HTTP@/tree']")
	f.wantRefusal("cannot fetch", "the limit is source_timeout")
}

func TestDamagedCacheIsMendedAndANewerOneRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("file", "text", "top.sls", "top")
	f.repo.Git("tag", "v1")
	f.configure("gitfs_remotes: ['@FILE@']")
	f.open()
	for _, pattern := range []string{"refs.json", "index-*", "trees", "repo.git"} {
		path := f.inCache(pattern)[0]
		testkit.Check(t, os.RemoveAll(path))
		if strings.HasSuffix(path, ".json") {
			testkit.Write(t, path, "{", 0o600)
		}
		f.wantFiles(f.open(), "file", "text", "v1:top.sls", "top")
	}
	testkit.Write(t, f.inCache("refs.json")[0], `{"version": 2}`, 0o600)
	f.wantRefusal("version 2", "use a newer xssh")
}
