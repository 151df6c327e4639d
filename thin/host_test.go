package thin

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/engine"
	"github.com/xssh/xssh/internal/fileserver"
	"github.com/xssh/xssh/internal/sshtest"
	"github.com/xssh/xssh/internal/state"
	"github.com/xssh/xssh/sshrun"
)

// must is for setting up: a panic names the line well enough.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// eventually waits for something that another process is about to do.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Lstat(path)
		return err == nil
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// host is an SSH server in this process that keeps all its files in one temporary folder.
type host struct {
	*sshtest.Server
	t    testing.TB
	home string
}

func newHost(t testing.TB, options sshtest.Options) *host {
	t.Helper()
	options.Home, options.Password = must(filepath.EvalSymlinks(t.TempDir())), "login"
	server := must(sshtest.Start(options))
	t.Cleanup(func() { _ = server.Close() })
	return &host{server, t, options.Home}
}

func (h *host) dial() *sshrun.Conn {
	h.t.Helper()
	dialer := new(sshrun.Dialer)
	conn := must(dialer.Dial(context.Background(), sshrun.Host{
		Address: h.Host, Port: h.Port, User: "ops", Password: "login", HostKeys: sshrun.IgnoreHostKeys, IdentitiesOnly: true,
	}))
	h.t.Cleanup(func() {
		_ = conn.Close()
		_ = dialer.Close()
	})
	return conn
}

func (h *host) tryStart(options Options) (*Session, error) {
	h.t.Helper()
	session, err := Start(context.Background(), h.dial(), options)
	if err == nil {
		h.t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func (h *host) start(options Options) *Session {
	h.t.Helper()
	session, err := h.tryStart(options)
	check(h.t, err)
	return session
}

// files returns the paths below the host's folder that match a pattern.
func (h *host) files(pattern string) []string {
	return must(filepath.Glob(filepath.Join(h.home, pattern)))
}

func write(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), mode))
	check(t, os.Chmod(path, mode))
}

func tree(t testing.TB, files map[string]string) *fileserver.Roots {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(root, name), content, 0o644)
	}
	return must(fileserver.Open(data.NewMap("base", []string{root}), fileserver.Options{}))
}

func chunk(module, function, name string, args ...any) state.Chunk {
	low := data.NewMap("state", module, "fun", function, "name", name, "__id__", name, "__sls__", "test", "__env__", "base")
	low.Update(data.NewMap(args...))
	return state.Chunk{Low: low}
}

// apply returns the results by tag.
func apply(ctx context.Context, s *Session, job Job) (map[string]*data.Map, error) {
	results := map[string]*data.Map{}
	err := s.Apply(ctx, job, func(e engine.Event) {
		if e.Return != nil {
			results[e.Tag] = e.Return
		}
	})
	return results, err
}

func run(t testing.TB, s *Session, command string) string {
	t.Helper()
	args := arg.List{Positional: []data.Value{command}, Keywords: data.NewMap("python_shell", true)}
	output, err := s.Call(context.Background(), "cmd.run", args)
	check(t, err)
	return data.Str(output)
}
