package gitfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// fixture is a config folder with its cache, and a repository in served/tree.
type fixture struct {
	t      *testing.T
	dir    string
	repo   gittest.Repo
	server *gittest.Server
	log    struct {
		sync.Mutex
		strings.Builder
	}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.repo = gittest.Init(t, f.path("served/tree"))
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// serve starts an HTTP server, for which @HTTP@ then stands.
func (f *fixture) serve(user, password string) *fixture {
	f.server = gittest.NewServer(f.t, f.path("served"), user, password)
	f.server.Start()
	return f
}

func (f *fixture) configure(text string) {
	text = strings.NewReplacer("@DIR@", f.dir, "@FILE@", f.repo.URL()).Replace(text + "\nfileserver_backend: [gitfs]\nroot_dir: @DIR@/var\n")
	if f.server != nil {
		text = strings.NewReplacer("@HTTP@", f.server.URL, "@HOST@", f.server.Listener.Addr().String()).Replace(text)
	}
	testkit.Write(f.t, f.path("master"), text, 0o600)
}

func (f *fixture) Write(line []byte) (int, error) {
	f.log.Lock()
	defer f.log.Unlock()
	return f.log.Write(line)
}

func (f *fixture) tryOpen(options site.Options) (*site.Site, error) {
	return site.New(f.t.Context(), testkit.Must(config.Load(f.dir, false)), slog.New(slog.NewTextHandler(f, nil)), options)
}

func (f *fixture) open() *site.Site { return f.openWith(site.Options{}) }

func (f *fixture) openWith(options site.Options) *site.Site {
	f.t.Helper()
	s, err := f.tryOpen(options)
	testkit.Check(f.t, err)
	return s
}

// wantRefusal returns the message.
func (f *fixture) wantRefusal(parts ...string) string {
	f.t.Helper()
	_, err := f.tryOpen(site.Options{})
	testkit.WantError(f.t, err, parts...)
	return fmt.Sprint(err)
}

func (f *fixture) remotes() *gitfs.Remotes {
	return testkit.Must(gitfs.Read(testkit.Must(config.Load(f.dir, false)), slog.New(slog.DiscardHandler)))
}

// read takes a name such as dev:top.sls, or one in base, as a host would.
func (f *fixture) read(s *site.Site, name string) (string, error) {
	env, path, ok := strings.Cut(name, ":")
	if !ok {
		env, path = "base", name
	}
	return s.HostFiles.Read(f.t.Context(), fileserver.Ref{Saltenv: env, Path: path})
}

// wantFiles takes names and texts in turn. An empty text is for a file that is not there.
func (f *fixture) wantFiles(s *site.Site, files ...string) {
	f.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		if got, err := f.read(s, files[0]); got != files[1] || got == "" && !errors.Is(err, fs.ErrNotExist) {
			f.t.Errorf("%s is %q, %v; want %q", files[0], got, err, files[1])
		}
	}
}

func (f *fixture) wantFetches(want int64) {
	f.t.Helper()
	if got := f.server.Fetches.Swap(0); got != want {
		f.t.Errorf("the server saw %d fetches, not %d", got, want)
	}
}

func (f *fixture) wantLog(part string) {
	f.t.Helper()
	if got := f.log.String(); !strings.Contains(got, part) || part == "" && got != "" {
		f.t.Errorf("the log should have %q, and is: %s", part, got)
	}
	f.log.Reset()
}

func (f *fixture) inCache(pattern string) []string {
	return testkit.Must(filepath.Glob(f.path("var/var/cache/salt/master/xssh/git/*/" + pattern)))
}

func (f *fixture) dropCache() { testkit.Check(f.t, os.RemoveAll(f.path("var"))) }

// branch commits files on a branch, which starts from master, and goes back.
func (f *fixture) branch(name string, files ...string) string {
	f.repo.Git("checkout", "-qB", name)
	defer f.repo.Git("checkout", "-q", "master")
	return f.repo.Commit(files...)
}
