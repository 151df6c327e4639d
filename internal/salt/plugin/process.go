package plugin

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/tail"
	"github.com/xssh/xssh/internal/base/timerslack"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

//go:embed python/*.py
var programs embed.FS

// bootstrap reads the host's own modules and the tree's from stdin, so that nothing is written to disk.
// It reads no further than its line, and it keeps the current folder off the import path.
const bootstrap = `import sys
sys.path = [p for p in sys.path if p]
import json, os, types
if os.environ.pop("XSSH_OWN_HASHSEED", None): del os.environ["PYTHONHASHSEED"]
size = int(os.read(0, 12))
text = b""
while len(text) < size: text += os.read(0, size - len(text)) or sys.exit(1)
start = json.loads(text.decode())
for name, code in start["host"]:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(code, "<" + name + ">", "exec"), vars(module))
module.main(start["sources"], start["borrows"])`

// process is a running Python. Requests may overlap, and each may ask things back.
type process struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	writing sync.Mutex

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*request

	ended chan struct{}
	err   error // why it ended
}

type request struct {
	answer func(what string, args []data.Value) (data.Value, error)
	reply  chan *data.Map
}

var errNoPython = state.Lacks("it is written in Python, and there is no python3 here")

func start(python, dir string, sources []Source, borrows bool) (*process, error) {
	if python = cmp.Or(python, shell.Which("python3")); python == "" {
		return nil, errNoPython
	}
	p := &process{command: exec.Command(python, "-B", "-c", bootstrap), pending: map[int64]*request{}, ended: make(chan struct{})}
	if os.Getenv("PYTHONHASHSEED") == "" {
		// A set then has the same order on every run, so that a diff or a plan shows no change that nobody made.
		p.command.Env = append(os.Environ(), "PYTHONHASHSEED=0", "XSSH_OWN_HASHSEED=1")
	}
	var stderr tail.Buffer
	p.command.Dir, p.command.Stderr, p.command.WaitDelay = dir, &stderr, time.Second
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if p.stdin, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := timerslack.Start(p.command); err != nil {
		return nil, err
	}
	go func() {
		readErr := p.receive(bufio.NewReader(stdout))
		_ = p.command.Process.Kill() // it has most likely ended already
		p.err = fmt.Errorf("the Python process ended (%w): %s", errors.Join(readErr, p.command.Wait()), strings.TrimSpace(stderr.Last(2000)))
		close(p.ended)
	}()
	return p, p.sendPrograms(sources, borrows)
}

func (p *process) sendPrograms(sources []Source, borrows bool) error {
	// Each imports only those before it.
	names := []string{"channel", "loader", "imports", "callbacks", "errors", "helpers", "standins", "host"}
	if borrows {
		names = []string{"channel", "loader", "imports", "callbacks", "borrow", "host"}
	}
	host := new(data.List)
	for _, name := range names {
		name = "xssh_" + name
		code, err := programs.ReadFile("python/" + name + ".py")
		if err != nil {
			return err
		}
		host.Append(data.NewList(name, string(code)))
	}
	text, err := jsonio.Dump(data.NewMap("host", host, "sources", sources, "borrows", borrows), jsonio.Style{ASCII: true})
	if err == nil {
		p.write(fmt.Sprintf("%012d%s", len(text), text))
	}
	return err
}

// write leaves a failure to be noticed as the end of the process.
func (p *process) write(text string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = io.WriteString(p.stdin, text)
}

func (p *process) send(message *data.Map) error {
	text, err := jsonio.Dump(pack(message), jsonio.Style{ASCII: true})
	if err == nil {
		// Not waited for: a module that holds Python's lock for ever must not block the caller past its timeout.
		go p.write(text + "\n")
	}
	return err
}

func (p *process) receive(stdout *bufio.Reader) error {
	for {
		line, err := stdout.ReadString('\n')
		if err != nil {
			return nil //nolint:nilerr // the exit status says why
		}
		document, err := jsonio.Load("the answer from Python", line)
		if err != nil {
			return err
		}
		message, _ := unpack(document).(*data.Map)
		id, _ := message.Get("id").(int64)
		p.mu.Lock()
		r := p.pending[id]
		p.mu.Unlock()
		args, _ := data.Items(message.Get("args"))
		switch {
		case r == nil: // given up on
		case message.Has("ask"):
			go p.answer(r, message, args)
		case message.Has("what"):
			_, _ = r.answer(message.Text("what"), args) // a log line needs no answer
		default:
			r.reply <- message
		}
	}
}

func (p *process) answer(r *request, question *data.Map, args []data.Value) {
	result, err := r.answer(question.Text("what"), args)
	if err == nil {
		err = p.send(data.NewMap("answer", question.Get("ask"), "result", result))
	}
	if err != nil {
		_ = p.send(data.NewMap("answer", question.Get("ask"), "error", err.Error(), "unsupported", errors.Is(err, errors.ErrUnsupported))) // a text always encodes
	}
}

// withinKey holds, in a context, the id of the request whose question is being answered.
type withinKey struct{}

func (p *process) do(ctx context.Context, message *data.Map, answer func(context.Context, string, []data.Value) (data.Value, error)) (*data.Map, error) {
	r := &request{reply: make(chan *data.Map, 1)}
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	within := context.WithValue(ctx, withinKey{}, id)
	r.answer = func(what string, args []data.Value) (data.Value, error) { return answer(within, what, args) }
	p.pending[id] = r
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, id)
	}()
	message.Update(data.NewMap("id", id, "within", ctx.Value(withinKey{})))
	if err := p.send(message); err != nil {
		return nil, err
	}
	select {
	case reply := <-r.reply:
		return reply, nil
	case <-p.ended:
		return nil, p.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// stop also ends what modules started and left running, if one was given up on.
func (p *process) stop(children bool) {
	if children && p.alive() {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
	}
	_ = p.command.Process.Kill() // it may have ended already
	<-p.ended
}
