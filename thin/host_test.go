package thin

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
	"github.com/xssh/xssh/sshrun"
)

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

// host is an SSH server in this process that keeps all its files in one temporary folder.
type host struct {
	*sshtest.Server
	t    testing.TB
	home string
}

func newHost(t testing.TB, options sshtest.Options) *host {
	t.Helper()
	options.Home, options.Password = testkit.Must(filepath.EvalSymlinks(t.TempDir())), "login"
	server := testkit.Must(sshtest.Start(options))
	t.Cleanup(func() { _ = server.Close() })
	return &host{server, t, options.Home}
}

func (h *host) dial() *sshrun.Conn {
	h.t.Helper()
	dialer := new(sshrun.Dialer)
	conn := testkit.Must(dialer.Dial(context.Background(), sshrun.Host{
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
	started, err := Start(context.Background(), h.dial(), options)
	if err != nil {
		return nil, err
	}
	h.t.Cleanup(func() { _ = started.Close() })
	return started, nil
}

func (h *host) start(options Options) *Session {
	h.t.Helper()
	s, err := h.tryStart(options)
	testkit.Check(h.t, err)
	return s
}

// files returns the paths below the host's folder that match a pattern.
func (h *host) files(pattern string) []string {
	return testkit.Must(filepath.Glob(filepath.Join(h.home, pattern)))
}

func run(t testing.TB, s *Session, command string) string {
	t.Helper()
	args := arg.List{Positional: []data.Value{command}, Keywords: data.NewMap("python_shell", true)}
	output, err := s.call(context.Background(), "cmd.run", args)
	testkit.Check(t, err)
	return data.Str(output)
}
