package thin

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/test/testkit"
)

// fakeRunner is a host under the test's control.
type fakeRunner struct {
	*wire.Decoder
	out io.Writer
}

// send ignores the limits, and reports whether the controller is still listening.
func (f fakeRunner) send(id uint32, m wire.Message) bool {
	_, err := f.out.Write(testkit.Must(wire.Encode(nil, id, m, wire.Limits{Message: 1 << 30})))
	return err == nil
}

func (f fakeRunner) flood(id uint32, m wire.Message) {
	frame := testkit.Must(wire.Encode(nil, id, m, wire.FromHost))
	many := bytes.Repeat(frame, 1+(64<<10)/len(frame))
	for err := error(nil); err == nil; {
		_, err = f.out.Write(many)
	}
}

func (f fakeRunner) ignoreInput() {
	for err := error(nil); err == nil; {
		_, _, err = f.Next()
	}
}

// await returns the next message of a kind.
func await[M wire.Message](f fakeRunner) (uint32, M) {
	for {
		id, m, err := f.Next()
		if wanted, ok := m.(M); ok || err != nil {
			return id, wanted
		}
	}
}

func greeting() *wire.Hello {
	return &wire.Hello{Version: wire.Version, Grains: data.NewMap("id", "db1", "os", "{{ 7*7 }}", "fqdn", nil), Lazy: []string{"fqdn", "id"}}
}

func fakeSession(t *testing.T, options sessionOptions, hello *wire.Hello) (*Session, fakeRunner, error) {
	hostIn, out := io.Pipe()
	in, hostOut := io.Pipe()
	f := fakeRunner{wire.NewDecoder(hostIn, wire.FromController), hostOut}
	go f.send(0, hello)
	s, err := newSession(t.Context(), streams{In: in, Out: out, HangUp: func() { _, _ = in.Close(), out.Close() }}, options)
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, f, err
}

var impatient = sessionOptions{Timing: timing{Heartbeat: 50 * time.Millisecond, Patience: 500 * time.Millisecond}}

func TestMisbehavingHost(t *testing.T) {
	if ranUnderMemoryCap(t) {
		return
	}
	job := testJob{Chunks: []state.Chunk{chunk("test", "nop", "a"), chunk("test", "nop", "b")}}
	result := func(i int, pairs ...any) *wire.Event {
		return &wire.Event{Tag: job.Chunks[i].Tag(), Return: data.NewMap(pairs...)}
	}
	large := fileserver.Ref{Saltenv: "base", Path: "large"}
	files := fileTree(t, map[string]string{large.Path: strings.Repeat("x", wire.Window+1<<20)})
	for name, c := range map[string]struct {
		behave  func(f fakeRunner, id uint32)
		want    string
		options sessionOptions
	}{
		"reports fewer results": {want: "ended the run early; 1 of 2", behave: func(f fakeRunner, id uint32) {
			f.send(id, result(0, "result", true))
			f.send(id, result(0, "result", true))
			f.send(id, &wire.Done{})
		}},
		"reports no outcome":  {want: "neither true", behave: func(f fakeRunner, id uint32) { f.send(id, result(0, "result", "yes")) }},
		"answers with a file": {want: "unexpected", behave: func(f fakeRunner, id uint32) { f.send(id, &wire.Data{}) }},
		"answers unasked":     {want: "was not made", behave: func(f fakeRunner, id uint32) { f.send(id+1, &wire.Done{}) }},
		"greets again":        {want: "unexpected", behave: func(f fakeRunner, _ uint32) { f.send(0, greeting()) }},
		"sends states":        {want: "unexpected", behave: func(f fakeRunner, _ uint32) { f.send(1, &wire.Apply{Chunks: job.Chunks}) }},
		"calls a function": {want: "only ask for mine.get", behave: func(f fakeRunner, _ uint32) {
			f.send(1, &wire.Call{Function: "pillar.items"})
		}},
		"borrows unbidden": {want: "salt_python is not set", behave: func(f fakeRunner, _ uint32) {
			f.send(1, &wire.Borrow{Question: "import", Subject: "salt"})
		}},
		"sends escapes": {want: "\\x1b]0;title", behave: func(f fakeRunner, id uint32) {
			f.send(id, &wire.Done{Faults: []string{"\x1b]0;title\a"}})
		}},
		"announces a huge frame": {want: "64 MiB", behave: func(f fakeRunner, _ uint32) {
			_, _ = f.out.Write([]byte{0, 0, 0, 0, 0x7f, 0, 0, 0, 0, 0, 0, 1, 2})
		}},
		"sends millions of items": {want: "64 MiB", behave: func(f fakeRunner, id uint32) {
			f.send(id, &wire.Done{Value: make(data.Tuple, 2_000_000)})
		}},
		"floods large results": {want: "256 MiB", behave: func(f fakeRunner, id uint32) {
			f.flood(id, result(0, "result", true, "comment", strings.Repeat("x", 4<<20)))
		}},
		"floods results":    {want: "more results", behave: func(f fakeRunner, id uint32) { f.flood(id, result(0, "result", true)) }},
		"floods heartbeats": {want: "256 MiB", behave: func(f fakeRunner, _ uint32) { f.flood(0, &wire.Heartbeat{}) }},
		"floods the log":    {want: "256 MiB", behave: func(f fakeRunner, _ uint32) { f.flood(0, &wire.Log{Text: strings.Repeat("x", 5000)}) }},
		"floods the mine": {want: "mine.get more than", behave: func(f fakeRunner, _ uint32) {
			go f.ignoreInput()
			f.flood(1, &wire.Call{Function: "mine.get"})
		}},
		"floods the pillar": {want: "its pillar more than 1000", behave: func(f fakeRunner, _ uint32) {
			go f.ignoreInput()
			f.flood(1, &wire.Pillar{Grains: new(data.Map)})
		}},
		"floods requests": {want: "more than 100000 requests", behave: func(f fakeRunner, _ uint32) {
			go f.ignoreInput()
			f.flood(1, &wire.List{Folder: fileserver.Ref{Path: "/etc"}})
		}},
		"opens streams and reads none": {want: "requests at once", options: impatient, behave: func(f fakeRunner, _ uint32) {
			f.flood(1, &wire.Open{Ref: large})
		}},
		"stalls": {want: "stalled", options: impatient, behave: func(f fakeRunner, _ uint32) { f.ignoreInput() }},
		"beats but does not read": {want: "stalled", options: impatient, behave: func(f fakeRunner, _ uint32) {
			for f.send(0, &wire.Heartbeat{}) {
				time.Sleep(10 * time.Millisecond)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var logged counter
			c.options.Log = slog.New(slog.NewTextHandler(&logged, nil))
			s, f, err := fakeSession(t, c.options, greeting())
			testkit.Check(t, err)
			testkit.Check(t, s.configureFor(testSetup{Files: files}))
			go func() {
				id, _ := await[*wire.Apply](f)
				c.behave(f, id)
			}()
			_, err = applyJob(t.Context(), s, job)
			if testkit.WantError(t, err, c.want); logged > 4<<20 {
				t.Errorf("%d bytes were logged", logged)
			}
		})
	}
}

type counter int

func (c *counter) Write(b []byte) (int, error) {
	*c += counter(len(b))
	return len(b), nil
}

// ranUnderMemoryCap runs the test in a process that cannot have more than 640 MiB. It returns false in that
// process, and where there can be none: the cap needs Linux, and the race detector maps more than it allows.
func ranUnderMemoryCap(t *testing.T) bool {
	info, _ := debug.ReadBuildInfo()
	if os.Getenv("XSSH_TEST_CAPPED") != "" || runtime.GOOS != "linux" || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return false
	}
	const capped = `ulimit -d 655360 && XSSH_TEST_CAPPED=1 exec "$0" -test.v -test.run "^$1\$"`
	output, err := exec.Command("/bin/sh", "-c", capped, os.Args[0], t.Name()).CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v: %.8000s", err, output)
	}
	return true
}

func TestLongStateIsNotAStall(t *testing.T) {
	s, f, err := fakeSession(t, impatient, greeting())
	testkit.Check(t, err)
	go func() {
		id, _ := await[*wire.Call](f)
		go f.ignoreInput()
		for range 100 {
			time.Sleep(impatient.Timing.Patience / 50)
			f.send(0, &wire.Heartbeat{})
		}
		f.send(id, &wire.Done{Value: "done"})
	}()
	if got, err := s.call(t.Context(), "cmd.run", arg.List{}); got != "done" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestGreeting(t *testing.T) {
	s, f, err := fakeSession(t, impatient, greeting())
	testkit.Check(t, err)
	if grains := s.Grains(); grains.Has("id") || grains.Get("os") != "{{ 7*7 }}" || !grains.IsLazy("fqdn") {
		t.Errorf("got the grains %v", grains.Keys())
	}
	go f.ignoreInput()
	if got := s.Grains().Get("fqdn"); got != nil || s.Err() == nil {
		t.Errorf("an unanswered grain is %v, with the error %v", got, s.Err())
	}
	if err := s.applyJob(context.Background(), testJob{}, nil); err == nil {
		t.Error("states can be applied after a grain went missing")
	}

	for want, hello := range map[string]*wire.Hello{
		"protocol 99": {Version: 99},
		"lazy grains": {Version: wire.Version, Lazy: make([]string, 1000)},
	} {
		_, _, err := fakeSession(t, sessionOptions{}, hello)
		testkit.WantError(t, err, want)
	}
}

func TestHostGetsOnlyFilesUnderTheRoots(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"outside", "salt/pillar/keys.sls"} {
		testkit.Write(t, filepath.Join(dir, name), "TOP SECRET", 0o644)
	}
	testkit.Write(t, dir+"/salt/public", "for all", 0o644)
	testkit.Check(t, os.Symlink("pillar", dir+"/salt/alias"))
	pillar := testkit.Must(roots.Open(data.NewMap("base", []string{dir + "/salt/pillar"}), roots.Options{}))
	files := testkit.Must(roots.Open(data.NewMap("base", []string{dir + "/salt"}), roots.Options{})).Withholding("pillar_roots", pillar.Patterns()...)
	s, f, err := fakeSession(t, sessionOptions{}, greeting())
	testkit.Check(t, err)
	testkit.Check(t, s.configureFor(testSetup{Files: files}))

	// learn returns all that the controller says in answer.
	learn := func(request wire.Message) (heard string) {
		f.send(1, request)
		for {
			_, m, err := f.Next()
			testkit.Check(t, err)
			heard += string(testkit.Must(wire.Encode(nil, 1, m, wire.FromHost)))
			if _, done := m.(*wire.Done); done {
				return heard
			}
		}
	}
	if heard := learn(&wire.Open{Ref: fileserver.Ref{Saltenv: "base", Path: "public"}}); !strings.Contains(heard, "for all") {
		t.Fatalf("even a public file is refused: %q", heard)
	}
	for _, saltenv := range []string{"base", "..", dir} {
		for _, path := range []string{"", "..", "../outside", "a/../../outside", "outside", dir + "/outside", "pillar", "pillar/keys.sls", "alias", "alias/keys.sls", "public\x00"} {
			ref := fileserver.Ref{Saltenv: saltenv, Path: path}
			heard := learn(&wire.Fetch{Refs: []fileserver.Ref{ref}}) + learn(&wire.Open{Ref: ref}) + learn(&wire.List{Folder: ref})
			for _, secret := range []string{"TOP SECRET", "keys.sls", "outside", dir} {
				if strings.Contains(heard, secret) && !strings.Contains(saltenv+path, secret) {
					t.Errorf("asking for %q in %q revealed %q", path, saltenv, secret)
				}
			}
		}
	}
}

func TestStreamWaitsForCredit(t *testing.T) {
	s, f, err := fakeSession(t, sessionOptions{Timing: timing{Heartbeat: 200 * time.Millisecond, Patience: time.Minute}}, greeting())
	testkit.Check(t, err)
	testkit.Check(t, s.configureFor(testSetup{Files: fileTree(t, map[string]string{"large": strings.Repeat("x", 3*wire.Window)})}))
	f.send(1, &wire.Open{Ref: fileserver.Ref{Saltenv: "base", Path: "large"}})
	for range 2 {
		for received := 0; received < wire.Window; {
			_, piece := await[*wire.Data](f)
			received += len(piece.Bytes)
		}
		if _, m, _ := f.Next(); !isHeartbeat(m) {
			t.Fatalf("beyond the window came a %T", m)
		}
		f.send(1, &wire.Credit{Bytes: wire.Window})
	}
}

func isHeartbeat(m wire.Message) bool {
	_, ok := m.(*wire.Heartbeat)
	return ok
}
