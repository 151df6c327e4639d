package thin

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/test/testkit"
)

func runnerFile(t testing.TB, platform string) string {
	t.Helper()
	runner, err := programFor(t.Context(), platform, Options{}.withDefaults())
	testkit.Check(t, err)
	path := filepath.Join(t.TempDir(), "runner")
	testkit.Write(t, path, string(runner.plain), 0o700)
	return path
}

func runnerCommand(t testing.TB, dir string) *exec.Cmd {
	return commandIn(runnerFile(t, thisPlatform), dir)
}

// commandIn marks the runner and all that it starts with the folder, for survivors.
func commandIn(runner, dir string) *exec.Cmd {
	command := exec.Command(runner, "-lock="+dir, "-grains="+dir+"/no-grains")
	command.Env = append(os.Environ(), "TMPDIR="+dir, "HOME="+dir, "XSSH_STATE_DIR="+dir)
	return command
}

// survivors lists the live processes that commandIn marked. It finds none where there is no /proc.
func survivors(dir string) (found []string) {
	for _, path := range testkit.Must(filepath.Glob("/proc/[0-9]*/environ")) {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TMPDIR="+dir+"\x00")) {
			found = append(found, path)
		}
	}
	return found
}

type direction int

const (
	toHost direction = iota
	fromHost
)

// process is a real runner on pipes that can be watched and cut.
type process struct {
	session *Session // nil if it never greeted
	command *exec.Cmd
	exited  chan struct{}
	cut     func()

	mu      sync.Mutex
	traffic [2]bytes.Buffer
	trap    *trap
}

// trap springs once so many bytes have gone one way.
type trap struct {
	way    direction
	after  int
	spring func(*process)
}

func startProcess(t testing.TB, command *exec.Cmd, trap *trap) *process {
	t.Helper()
	p := &process{command: command, exited: make(chan struct{}), trap: trap}
	hostIn, out, err := os.Pipe()
	testkit.Check(t, err)
	in, hostOut, err := os.Pipe()
	testkit.Check(t, err)
	command.Stdin, command.Stdout, command.Stderr = hostIn, hostOut, t.Output()
	testkit.Check(t, command.Start())
	_, _ = hostIn.Close(), hostOut.Close()
	go func() {
		defer close(p.exited)
		_ = command.Wait()
	}()
	p.cut = func() { _, _ = in.Close(), out.Close() }
	t.Cleanup(p.end)

	buffered := bufio.NewReader(in)
	if got, _ := buffered.ReadString('\n'); got != wire.Marker {
		t.Fatalf("the runner began with %q", got)
	}
	p.session, err = newSession(t.Context(), streams{In: tap{p, buffered, nil}, Out: tap{p, nil, out}, HangUp: p.cut}, sessionOptions{})
	if trap == nil {
		testkit.Check(t, err)
	}
	return p
}

func (p *process) end() {
	p.cut()
	<-p.exited
}

type tap struct {
	p   *process
	in  io.Reader
	out io.Writer
}

func (t tap) Read(b []byte) (int, error) { return t.p.move(fromHost, b, t.in.Read) }

func (t tap) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = t.p.move(toHost, b[written:], t.out.Write)
	}
	return written, err
}

func (p *process) move(way direction, b []byte, transfer func([]byte) (int, error)) (int, error) {
	p.mu.Lock()
	if trap := p.trap; trap != nil && trap.way == way {
		if left := trap.after - p.traffic[way].Len(); left > 0 {
			b = b[:min(len(b), left)]
		} else {
			p.trap = nil
			trap.spring(p)
		}
	}
	p.mu.Unlock()
	n, err := transfer(b)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic[way].Write(b[:n])
	return n, err
}

// moved returns how many bytes have gone each way.
func (p *process) moved() [2]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return [2]int{p.traffic[toHost].Len(), p.traffic[fromHost].Len()}
}

// roundTrips counts the requests of both ends, as each is waited for.
func (p *process) roundTrips() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, traffic := range p.traffic {
		decoder := wire.NewDecoder(bytes.NewReader(traffic.Bytes()), wire.FromController)
		for _, m, err := decoder.Next(); err == nil; _, m, err = decoder.Next() {
			switch m.(type) {
			case *wire.Call, *wire.Grain, *wire.Apply, *wire.Fetch, *wire.List, *wire.Open:
				n++
			}
		}
	}
	return n
}
