package thin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// probe is what the function thintest.probe runs, inside a local runner.
var probe func(context.Context, *module.Env) (data.Value, error)

func init() {
	module.Register("thintest.probe", module.ReadsHost, struct{}{}, func(ctx context.Context, env *module.Env, _ struct{}) (data.Value, error) {
		return probe(ctx, env)
	})
}

func inRunner(t *testing.T, s *Session, f func(context.Context, *module.Env) (data.Value, error)) (data.Value, error) {
	probe = f
	return s.call(t.Context(), "thintest.probe", arg.List{})
}

func TestSetupBecomesTheEnv(t *testing.T) {
	var logged bytes.Buffer
	grainsFile := filepath.Join(t.TempDir(), "grains")
	testkit.Write(t, grainsFile, "role: file\nrack: 4\nid: impostor\n", 0o644)
	s := localSession(t, runner.Options{GrainsFile: grainsFile}, sessionOptions{Log: slog.New(slog.NewTextHandler(&logged, nil))}, testSetup{
		Target: data.Target{ID: "web1", Groups: []string{"web"}, Grains: data.NewMap("role", "roster"), Saltenv: "dev"},
		Pillar: data.NewMap("key", data.Bytes("\xff")), Opts: data.NewMap("failhard", true), Test: true,
		Mine: func(_ context.Context, _ string, args arg.List) (data.Value, error) { return args.Positional[0], nil },
	})
	got, err := inRunner(t, s, func(ctx context.Context, env *module.Env) (data.Value, error) {
		env.Log.Debug("too fine")
		env.Log.With("state", "x").Warn("careful\x1b")
		_, refused := env.Controller(ctx, "pillar.items", arg.List{})
		mine, err := env.Controller(ctx, "mine.get", arg.Of("db*"))
		return data.NewList(env.ID, env.Groups, env.Saltenv, env.Grains.Get("id"), env.Grains.Get("role"), env.Grains.Get("rack"),
			env.Pillar, env.Opts.Get("failhard"), env.Test, mine, refused != nil), err
	})
	testkit.Check(t, err)
	if diff := cmp.Diff(`['web1', ['web'], 'dev', 'web1', 'roster', 4, {'key': b'\xff'}, True, True, 'db*', True]`, data.Repr(got)); diff != "" {
		t.Error(diff)
	}
	if text := logged.String(); !strings.Contains(text, "level=WARN msg=\"careful\\\\x1b state=x\"") || strings.Contains(text, "too fine") {
		t.Errorf("logged %q", text)
	}
}

func TestCallPassesOnFailures(t *testing.T) {
	s := localSession(t, runner.Options{}, sessionOptions{}, testSetup{})
	ctx, failed := module.TrackFailure(t.Context())
	if _, err := s.call(ctx, "cmd.run", arg.Of("false")); err != nil || !failed() {
		t.Errorf("error %v, failed %v", err, failed())
	}
	_, err := inRunner(t, s, func(context.Context, *module.Env) (data.Value, error) { panic("a bug") })
	testkit.WantError(t, err, "internal error", "a bug")
	_, err = inRunner(t, s, func(context.Context, *module.Env) (data.Value, error) {
		return strings.Repeat("x", wire.FromHost.Message), nil
	})
	testkit.WantError(t, err, "64 MiB")
	testkit.Check(t, s.Err())
}

func TestBrokenGrainsFileStopsTheStart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "grains")
	testkit.Write(t, file, "a: [", 0o644)
	_, err := startLocal(t.Context(), runner.Options{GrainsFile: file}, sessionOptions{})
	testkit.WantError(t, err, file)
}

func TestFaultsComeBackApartAndNothingRuns(t *testing.T) {
	job := testJob{Chunks: []state.Chunk{chunk("test", "nop", "fine"), chunk("no", "such", "a"), chunk("nor", "this", "b")}}
	results, err := applyJob(t.Context(), localSession(t, runner.Options{}, sessionOptions{}, testSetup{}), job)
	if len(results) > 0 || len(diag.Split(err)) != 2 {
		t.Errorf("got %v, %v", results, err)
	}
}

func TestRunsThatRightlyEndEarly(t *testing.T) {
	chunks := []state.Chunk{chunk("test", "fail_without_changes", "a", "failhard", true), chunk("test", "nop", "b")}
	for _, job := range []testJob{{Chunks: chunks}, {Chunks: chunks, OnlyID: "b"}} {
		if results, err := applyJob(t.Context(), localSession(t, runner.Options{}, sessionOptions{}, testSetup{}), job); err != nil || len(results) != 1 {
			t.Errorf("got %v, %v", results, err)
		}
	}
}

func TestFilesOnRequest(t *testing.T) {
	large := strings.Repeat("0123456789", wire.Window/4)
	s := localSession(t, runner.Options{}, sessionOptions{}, testSetup{Files: fileTree(t, map[string]string{"a/small": "text", "a/empty": "", "large": large})})
	ref := func(path string) fileserver.Ref { return fileserver.Ref{Saltenv: "base", Path: path} }
	_, err := inRunner(t, s, func(ctx context.Context, env *module.Env) (data.Value, error) {
		// Abandoned streams must give their slots back.
		for range 2 * wire.MaxRequests {
			_ = testkit.Must(env.Files.Open(ctx, ref("large"))).Close()
		}
		var readers sync.WaitGroup
		for i := range 3 * wire.MaxRequests {
			readers.Go(func() {
				if _, err := env.Files.Stat(ctx, ref(fmt.Sprint("missing", i))); !errors.Is(err, os.ErrNotExist) {
					t.Errorf("a missing file gave %v", err)
				}
			})
		}
		readers.Wait()
		for path, want := range map[string]string{"a/small": "text", "./a//empty": "", "large": large} {
			info, read := testkit.Must(env.Files.Stat(ctx, ref(path))), testkit.Must(env.Files.Read(ctx, ref(path)))
			if streamed := testkit.Must(io.ReadAll(testkit.Must(env.Files.Open(ctx, ref(path))))); read != want || string(streamed) != want || info.Size != int64(len(want)) || info.Origin != "" {
				t.Errorf("%s: %+v, %d and %d bytes", path, info, len(read), len(streamed))
			}
		}
		if diff := cmp.Diff([]fileserver.Entry{{Path: "a/empty"}, {Path: "a/small"}}, testkit.Must(env.Files.List(ctx, ref("a/")))); diff != "" {
			t.Error(diff)
		}
		return nil, nil
	})
	testkit.Check(t, err)
}

func BenchmarkApply(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var job testJob
		for i := range n {
			job.Chunks = append(job.Chunks, chunk("test", "nop", fmt.Sprint("state ", i)))
		}
		b.Run(fmt.Sprint(n, " states"), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(applyJob(b.Context(), localSession(b, runner.Options{}, sessionOptions{}, testSetup{}), job))
			}
		})
	}
}
