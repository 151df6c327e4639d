package thin

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/test/testkit"
)

// localSession returns a configured session with a runner in this process, which reads and locks nothing of this machine's.
func localSession(t testing.TB, host runner.Options, options sessionOptions, setup testSetup) *Session {
	t.Helper()
	if host.LockDir == "" {
		host.LockDir = t.TempDir()
	}
	host.StateDir = host.LockDir
	if host.GrainsFile == "" {
		host.GrainsFile = filepath.Join(host.LockDir, "no-grains")
	}
	s := testkit.Must(startLocal(t.Context(), host, options))
	t.Cleanup(func() { _ = s.Close() })
	testkit.Check(t, s.configureFor(setup))
	return s
}

// fileTree returns a base environment that holds the files.
func fileTree(t testing.TB, files map[string]string) *roots.Roots {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		testkit.Write(t, filepath.Join(root, name), content, 0o644)
	}
	return testkit.Must(roots.Open(data.NewMap("base", []string{root}), roots.Options{}))
}

// chunk returns a state whose id is its name.
func chunk(module, function, name string, args ...any) state.Chunk {
	low := data.NewMap("state", module, "fun", function, "name", name, "__id__", name, "__sls__", "test", "__env__", "base")
	low.Update(data.NewMap(args...))
	return state.Chunk{Low: low}
}

// applyJob returns the results by tag.
func applyJob(ctx context.Context, s *Session, job testJob) (map[string]*data.Map, error) {
	results := map[string]*data.Map{}
	err := s.applyJob(ctx, job, func(e outcome.Event) {
		if e.Return != nil {
			results[e.Tag] = e.Return
		}
	})
	return results, err
}

type testSetup struct {
	Target       data.Target
	Pillar, Opts *data.Map
	Test         bool
	Files        fileserver.Files
	Mine         module.Caller
}

func (s *Session) configureFor(t testSetup) error {
	if t.Files == nil {
		t.Files = fileserver.Empty{}
	}
	return Configure(s, &wire.Setup{Target: t.Target, Pillar: t.Pillar, Opts: t.Opts, Test: t.Test}, wire.Services{Files: t.Files, Call: t.Mine})
}

type testJob struct {
	Chunks        []state.Chunk
	OnlyID        string
	Queue, NoLock bool
	Abort         <-chan struct{}
}

func (s *Session) applyJob(ctx context.Context, job testJob, emit func(outcome.Event)) error {
	current := s.setup.Load()
	return Apply(ctx, s, Pack(ctx, current.setup, job.Chunks, job.OnlyID, current.Files), wire.Locking{Queue: job.Queue, NoLock: job.NoLock}, job.Abort, emit)
}
