package shell

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// Of a longer stream, this much is kept from each end.
const keptHead, keptTail = 16 << 20, 64 << 10

// capture collects a stream in bounded memory.
type capture struct {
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

// startPiped starts cmd with its streams on pipes, and returns a channel that
// is closed when the output ends. The pipes of package exec will not do: it
// either waits for a daemon that inherited them, or closes them, which kills
// the daemon when it next prints.
func startPiped(cmd *exec.Cmd, stdin io.Reader) (<-chan struct{}, error) {
	var childEnds []io.Closer
	defer func() {
		for _, end := range childEnds {
			_ = end.Close()
		}
	}()
	var readers sync.WaitGroup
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
		readers.Go(func() {
			defer r.Close()
			_, _ = io.Copy(sink, r)
		})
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
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		readers.Wait()
		close(ended)
	}()
	return ended, nil
}
