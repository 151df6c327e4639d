package controller

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// silentInput is how long a command runs on an input that says nothing, before the user is told.
const silentInput = 10 * time.Second

type inputIsSilent struct{}

// feed copies the job's input to a command, and never holds the run up: a command need not read it, and it need not end.
// The returned function is for when the command has ended.
func (h *hostRun) feed(stdin io.WriteCloser, fail func(error)) (stop func() bool) {
	if h.job.Stdin == nil {
		_ = stdin.Close() // fails only if the command has ended already
		return func() bool { return false }
	}
	silence := time.AfterFunc(silentInput, func() {
		if h.once.First(inputIsSilent{}) {
			h.site.Log.Warn("nothing has come on stdin, which is passed on to the command; if that waits for it, add </dev/null")
		}
	})
	go func() {
		input, piece := h.job.Stdin.open(len(h.targets)), make([]byte, 32<<10)
		for {
			n, readErr := input.Read(piece)
			silence.Stop()
			if _, err := stdin.Write(piece[:n]); err != nil || errors.Is(readErr, io.EOF) {
				_ = stdin.Close()
				return
			}
			if readErr != nil {
				fail(fmt.Errorf("cannot read stdin: %w", readErr))
				return
			}
		}
	}()
	return silence.Stop
}

// inputInMemory is how much of an input stays off the disk, which is room for any key or password.
const inputInMemory = 16 << 20

// Input is a stream that each host of a job reads whole. It keeps what it has given, for hosts that
// are slower or start later, and reads no further than the fastest.
type Input struct {
	source io.Reader

	mu      sync.Mutex
	grown   sync.Cond
	reading bool
	head    []byte
	rest    *os.File // has no name; closed when it is collected
	size    int64
	err     error
}

// NewInput returns the input of one job. It is nil if source is.
func NewInput(source io.Reader) *Input {
	if source == nil {
		return nil
	}
	in := &Input{source: source}
	in.grown.L = &in.mu
	return in
}

// open returns the input from its start, for one of so many hosts.
func (in *Input) open(hosts int) io.Reader {
	if file, ok := in.source.(*io.SectionReader); ok {
		return io.NewSectionReader(file, 0, file.Size())
	}
	if hosts == 1 {
		return in.source
	}
	return &inputReader{Input: in}
}

type inputReader struct {
	*Input
	offset int64
}

func (r *inputReader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.offset == r.size {
		switch {
		case r.err != nil:
			return 0, r.err
		case r.reading:
			r.grown.Wait()
		default:
			r.grow(p)
		}
	}
	if inMemory := int64(len(r.head)); r.offset < inMemory {
		n = copy(p, r.head[r.offset:])
	} else {
		n, err = r.rest.ReadAt(p[:min(int64(len(p)), r.size-r.offset)], r.offset-inMemory)
	}
	r.offset += int64(n)
	return n, err
}

// grow lets go of the lock while it waits for the source.
func (in *Input) grow(scratch []byte) {
	in.reading = true
	in.mu.Unlock()
	n, err := in.source.Read(scratch)
	in.mu.Lock()
	if keepErr := in.keep(scratch[:n]); keepErr != nil {
		n, err = 0, fmt.Errorf("cannot keep a copy of it for the other hosts: %w", keepErr)
	}
	in.reading, in.size, in.err = false, in.size+int64(n), err
	in.grown.Broadcast()
}

func (in *Input) keep(piece []byte) (err error) {
	if len(in.head) < inputInMemory {
		in.head = append(in.head, piece...)
		return nil
	}
	if in.rest == nil {
		if in.rest, err = os.CreateTemp("", "xssh-stdin-"); err != nil {
			return err
		}
		if err := os.Remove(in.rest.Name()); err != nil {
			return err
		}
	}
	_, err = in.rest.Write(piece)
	return err
}
