// Package sessiontest has what tests need to run states through a session.
package sessiontest

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/session"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/test/testkit"
)

// Local returns a configured session with a runner in this process, which reads and locks nothing of this machine's.
func Local(t testing.TB, host runner.Options, options session.Options, setup session.Setup) *session.Session {
	t.Helper()
	if host.LockDir == "" {
		host.LockDir = t.TempDir()
	}
	if host.GrainsFile == "" {
		host.GrainsFile = filepath.Join(host.LockDir, "no-grains")
	}
	s := testkit.Must(session.Local(t.Context(), host, options))
	t.Cleanup(func() { _ = s.Close() })
	testkit.Check(t, s.Configure(setup))
	return s
}

// Tree returns a base environment that holds the files.
func Tree(t testing.TB, files map[string]string) *roots.Roots {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		testkit.Write(t, filepath.Join(root, name), content, 0o644)
	}
	return testkit.Must(roots.Open(data.NewMap("base", []string{root}), roots.Options{}))
}

// Chunk returns a state whose id is its name.
func Chunk(module, function, name string, args ...any) state.Chunk {
	low := data.NewMap("state", module, "fun", function, "name", name, "__id__", name, "__sls__", "test", "__env__", "base")
	low.Update(data.NewMap(args...))
	return state.Chunk{Low: low}
}

// Apply returns the results by tag.
func Apply(ctx context.Context, s *session.Session, job session.Job) (map[string]*data.Map, error) {
	results := map[string]*data.Map{}
	err := s.Apply(ctx, job, func(e outcome.Event) {
		if e.Return != nil {
			results[e.Tag] = e.Return
		}
	})
	return results, err
}
