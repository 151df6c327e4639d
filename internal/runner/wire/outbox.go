package wire

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	maxBacklog = 1 << 20
	// Quick states finish many to the millisecond, and each write wakes sshd and the controller.
	linger = 100 * time.Millisecond
	// Writing in pieces shows a slow link to be alive.
	writePiece = 64 << 10
	// The outbox keeps no hold on a frame of up to this size.
	largestCopied = 64 << 10
)

// outbox writes frames from a goroutine of its own, so that no sender hangs on a dead connection.
type outbox struct {
	wake    chan struct{}
	writing progress

	mu      sync.Mutex
	drained sync.Cond
	queued  []byte
	unsent  int // queued or being written
	closed  bool
}

func newOutbox(life context.Context, out io.Writer) *outbox {
	o := &outbox{wake: make(chan struct{}, 1)}
	o.drained.L = &o.mu
	context.AfterFunc(life, o.close)
	go o.run(life, out)
	return o
}

func (o *outbox) put(frame []byte, urgent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if urgent {
		signal(o.wake)
	} else if len(o.queued) == 0 {
		time.AfterFunc(linger, func() { signal(o.wake) })
	}
	if len(o.queued) == 0 && len(frame) > largestCopied {
		o.queued = frame
	} else {
		if cap(o.queued)-len(o.queued) < len(frame) {
			o.queued = slices.Grow(o.queued, len(o.queued)+len(frame)) // it doubles, where append would add a quarter
		}
		o.queued = append(o.queued, frame...)
	}
	o.unsent += len(frame)
}

func (o *outbox) waitBelow(backlog int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.unsent > backlog && !o.closed {
		signal(o.wake)
		o.drained.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.queued = true, nil
	o.drained.Broadcast()
}

// run does not end the peer when a write fails: the reader first gets what the other end said last, and then does.
func (o *outbox) run(life context.Context, out io.Writer) {
	defer o.close()
	var batch []byte
	for {
		select {
		case <-life.Done():
			return
		case <-o.wake:
		}
		if cap(batch) > largestCopied {
			batch = nil
		}
		o.mu.Lock()
		batch, o.queued = o.queued, batch[:0]
		o.mu.Unlock()
		for piece := range slices.Chunk(batch, writePiece) {
			if _, err := o.writing.watch(out.Write, piece); err != nil {
				o.writing.blocked.Store(true) // stuck for good, should the reader not notice
				return
			}
			o.mu.Lock()
			o.unsent -= len(piece)
			o.drained.Broadcast()
			o.mu.Unlock()
		}
	}
}
