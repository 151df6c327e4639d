package thin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

const oldContent = "old\n"

// webContent has a file for each way that one can travel.
var webContent = map[string]string{
	"bundled":  "small\n",
	"fetched":  strings.Repeat("fetched\n", 4<<10),
	"streamed": strings.Repeat("stream\x00\n", wire.MaxInline/6),
	"template": "rendered\n",
}

// webJob puts old files in a folder, and returns the states that replace them.
func webJob(t testing.TB, dir string) (testJob, fileserver.Files) {
	for name := range webContent {
		testkit.Write(t, filepath.Join(dir, name), oldContent, 0o644)
	}
	managed := func(name string, args ...any) state.Chunk {
		return chunk("file", "managed", filepath.Join(dir, name), append(args, "source", "salt://"+name, "show_changes", false)...)
	}
	return testJob{Chunks: []state.Chunk{
		managed("bundled"), managed("fetched"), chunk("cmd", "run", "true | cat"), managed("streamed"), managed("template", "template", "jinja"),
	}}, fileTree(t, webContent)
}

// outdated names the files that are still old. One that is neither old nor new fails the test.
func outdated(t testing.TB, dir string) (names []string) {
	t.Helper()
	for name, want := range webContent {
		switch got := string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))); got {
		case oldContent:
			names = append(names, name)
		case want:
		default:
			t.Errorf("%s is torn: it holds %d bytes", name, len(got))
		}
	}
	return names
}

func succeeded(results map[string]*data.Map, err error) bool {
	for _, result := range results {
		if result.Get("result") != true {
			return false
		}
	}
	return err == nil
}

// slowJob's second state says when it has begun, and then waits for the file "go".
func slowJob(dir string) testJob {
	slow := chunk("cmd", "run", "touch begun; until [ -e go ]; do sleep 0.02; done; touch finished", "cwd", dir, "__id__", "slow")
	return testJob{Chunks: []state.Chunk{chunk("test", "nop", "first"), slow, chunk("cmd", "run", "touch last", "cwd", dir)}}
}

// inBackground starts slowJob, and returns once the slow state is under way.
func inBackground(ctx context.Context, t *testing.T, s *Session, dir string, abort ...chan struct{}) (wait func() (int, error)) {
	var results map[string]*data.Map
	done := make(chan error, 1)
	go func() {
		var err error
		job := slowJob(dir)
		if abort != nil {
			job.Abort = abort[0]
		}
		results, err = applyJob(ctx, s, job)
		done <- err
	}()
	eventually(t, "the slow state has begun", exists(dir+"/begun"))
	return func() (int, error) {
		err := <-done
		return len(results), err
	}
}

func TestInterrupt(t *testing.T) {
	for _, finishes := range []bool{true, false} {
		dir, abort := t.TempDir(), make(chan struct{})
		if !finishes {
			close(abort)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		s := localSession(t, runner.Options{}, sessionOptions{}, testSetup{})
		wait := inBackground(ctx, t, s, dir, abort)
		if interrupt(); finishes {
			time.Sleep(200 * time.Millisecond) // for the stop to arrive first
			testkit.Write(t, dir+"/go", "", 0o644)
		}
		results, err := wait()
		testkit.WantError(t, err, "interrupted", "1 of 3 states did not run")
		if !errors.Is(err, context.Canceled) || results != 2 || exists(dir+"/finished")() != finishes || exists(dir+"/last")() {
			t.Errorf("finishes=%v: %d results, and the files %v", finishes, results, testkit.Must(os.ReadDir(dir)))
		}
	}
}

func TestInterruptEndsACall(t *testing.T) {
	dir := t.TempDir()
	p := startProcess(t, runnerCommand(t, dir), nil)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		eventually(t, "the command has begun", exists(dir+"/begun"))
		interrupt()
	}()
	if _, err := p.session.call(ctx, "cmd.shell", arg.Of("touch "+dir+"/begun; sleep 600")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	p.end()
	eventually(t, "no process is left", func() bool { return len(survivors(dir)) == 0 })
}

func TestLostConnection(t *testing.T) {
	for want, lose := range map[string]func(*sshtest.Server){"connection was lost": (*sshtest.Server).Cut, "stalled": (*sshtest.Server).Stall} {
		h, options := newHost(t, sshtest.Options{}), Options{}.withDefaults()
		s := h.start(options)
		wait := inBackground(t.Context(), t, s, h.home)
		testkit.Must(s.call(t.Context(), "cmd.run", arg.Of("true"))) // all earlier events have now arrived
		if lose(h.Server); want == "stalled" {
			s.peer.End(wire.ErrStalled) // a minute sooner; TestMisbehavingHost waits for it
		}
		results, err := wait()
		testkit.WantError(t, err, want, `the outcome of "slow" (cmd.run) is unknown`, "1 of 3 states have no result")
		if results != 1 || s.Err() == nil {
			t.Errorf("%d results, and the session's error is %v", results, s.Err())
		}
		eventually(t, "the runner knows", func() bool {
			return strings.HasSuffix(string(testkit.Must(os.ReadFile(h.files(".xssh-*.lock")[0]))), "ending")
		})
		testkit.Write(t, h.home+"/go", "", 0o644)
		eventually(t, "no process is left", func() bool { return len(survivors(h.home)) == 0 && len(h.files(".xssh-*.lock")) == 0 })
		if len(h.files("finished")) != 1 || len(h.files("last")) != 0 {
			t.Errorf("%s: the host has %q", want, h.files("*"))
		}
	}
}

func TestKilledRunner(t *testing.T) {
	h := newHost(t, sshtest.Options{})
	job := testJob{Chunks: []state.Chunk{chunk("test", "nop", "first"), chunk("cmd", "run", "kill -9 $PPID", "__id__", "fatal")}}
	results, err := applyJob(t.Context(), h.start(Options{}), job)
	testkit.WantError(t, err, "exit status 137", `"fatal" (cmd.run) is unknown`)
	if len(results) != 1 {
		t.Errorf("got %v", results)
	}
	job.Chunks = job.Chunks[:1]
	if !succeeded(applyJob(t.Context(), h.start(Options{}), job)) {
		t.Error("the dead run's lock blocks the next")
	}
}

func TestLockAcrossSessions(t *testing.T) {
	dir := t.TempDir()
	wait := inBackground(t.Context(), t, startProcess(t, runnerCommand(t, dir), nil).session, dir)
	second := localSession(t, runner.Options{LockDir: dir}, sessionOptions{Holder: "another controller"}, testSetup{})
	job := testJob{Chunks: []state.Chunk{chunk("cmd", "run", "test -e last", "cwd", dir)}}
	_, err := applyJob(t.Context(), second, job)
	testkit.WantError(t, err, fmt.Sprint("pid ", os.Getpid()), "queue=True")
	if results, err := applyJob(t.Context(), second, testJob{Chunks: job.Chunks, NoLock: true}); err != nil || len(results) != 1 {
		t.Errorf("concurrent=True gave %v, %v", results, err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = os.WriteFile(dir+"/go", nil, 0o644) })
	if job.Queue = true; !succeeded(applyJob(t.Context(), second, job)) {
		t.Error("the queued run did not wait for the first to end")
	}
	testkit.Must(wait())
}

func TestADryRunDoesNotBlockARealOne(t *testing.T) {
	dir := t.TempDir()
	dry := localSession(t, runner.Options{LockDir: dir}, sessionOptions{Holder: "a dry run"}, testSetup{Test: true})
	ended := make(chan error)
	go func() {
		slow := chunk("cmd", "run", "true", "cwd", dir, "onlyif", "touch begun; until [ -e go ]; do sleep 0.01; done")
		_, err := applyJob(t.Context(), dry, testJob{Chunks: []state.Chunk{slow}})
		ended <- err
	}()
	eventually(t, "the dry run has begun", exists(dir+"/begun"))
	second := localSession(t, runner.Options{LockDir: dir}, sessionOptions{Holder: "a real run"}, testSetup{})
	results, err := applyJob(t.Context(), second, testJob{Chunks: []state.Chunk{chunk("cmd", "run", "touch go", "cwd", dir)}})
	if !succeeded(results, err) {
		t.Fatalf("got %v, %v", results, err)
	}
	testkit.Check(t, <-ended)
}
