package shell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/timerslack"
)

// Of a longer stream, this much is kept from each end.
const keptHead, keptTail = 16 << 20, 64 << 10

// capture collects a stream in bounded memory.
type capture struct {
	live       io.Writer
	mu         sync.Mutex
	head, tail []byte
	dropped    int64
	finished   bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return len(p), nil
	}
	if c.live != nil {
		_, _ = c.live.Write(p) // the program goes on though nobody watches
	}
	room := min(len(p), keptHead-len(c.head))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if excess := len(c.tail) - keptTail; excess > 0 {
		c.dropped += int64(excess)
		c.tail = c.tail[excess:]
	}
	return len(p), nil
}

// finish returns the text so far. What follows is discarded.
func (c *capture) finish() (text string, truncated bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := ""
	if c.dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", c.dropped)
	}
	text = string(c.head) + gap + string(c.tail)
	c.head, c.tail, c.finished = nil, nil, true
	return text, c.dropped > 0
}

// startPiped starts cmd with its streams on pipes, and returns those of its output.
// The pipes of package exec will not do: it
// either waits for a daemon that inherited them, or closes them, which kills
// the daemon when it next prints.
func startPiped(cmd *exec.Cmd, stdin io.Reader) (*outputPipes, error) {
	var childEnds []io.Closer
	defer func() {
		for _, end := range childEnds {
			_ = end.Close()
		}
	}()
	pipes := new(outputPipes)
	merged := cmd.Stdout == cmd.Stderr
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		sink := *stream
		if sink == nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		*stream, childEnds = w, append(childEnds, w)
		pipes.read(r, sink)
		if merged {
			cmd.Stderr = w
			break
		}
	}
	if stdin != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		cmd.Stdin, childEnds = r, append(childEnds, r)
		go func() {
			defer w.Close()
			_, _ = io.Copy(w, stdin) // a program need not read all of its input
		}()
	}
	if err := timerslack.Start(cmd); err != nil {
		return nil, err
	}
	return pipes, nil
}

// outputPipes is our ends of a command's output.
type outputPipes struct {
	ends    []*os.File
	readers sync.WaitGroup
}

func (p *outputPipes) read(end *os.File, sink io.Writer) {
	p.ends = append(p.ends, end)
	p.readers.Go(func() {
		if _, err := io.Copy(sink, end); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(end, sink)
			discard(end)
		} else {
			_ = end.Close()
		}
	})
}

// wait reads until the output ends, or for as long as a child in the background may keep it open.
func (p *outputPipes) wait(limit time.Duration) {
	for _, end := range p.ends {
		_ = end.SetReadDeadline(time.Now().Add(limit)) // fails only if it has ended
	}
	p.readers.Wait()
}

// drain takes what a pipe holds at this moment. On a busy machine, that may be the end of the command's own output.
func drain(end *os.File, sink io.Writer) {
	raw, err := end.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		const largestPipe = 1 << 20
		held := make([]byte, largestPipe)
		if n, _ := syscall.Read(int(fd), held); n > 0 {
			_, _ = sink.Write(held[:n])
		}
	})
}

// discard hands a pipe to a cat, which outlives this process and ends with the last writer.
// Without a reader, a daemon would be killed when it next prints.
func discard(end *os.File) {
	cat := &exec.Cmd{Path: Which("cat"), Args: []string{"cat"}, Stdin: end, Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if timerslack.Start(cat) == nil {
		_ = end.Close()
		go func() { _ = cat.Wait() }() // only to reap it
		return
	}
	_ = end.SetReadDeadline(time.Time{})
	go func() {
		defer end.Close()
		_, _ = io.Copy(io.Discard, end)
	}()
}
