package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes one end of a channel.
type Config struct {
	In, Out Limits
	// Heartbeat is how often a sign of life is sent.
	Heartbeat time.Duration
	// Patience is how long the other end may stay silent, or refuse to read.
	Patience time.Duration
}

// DefaultHeartbeat is the interval that both ends expect.
const DefaultHeartbeat = 5 * time.Second

// ErrStalled means that the other end has run out of Patience.
var ErrStalled = errors.New("the connection has stalled")

// Peer is one end of a channel. It is safe for concurrent use.
type Peer struct {
	config  Config
	decoder *Decoder
	outbox  *outbox
	life    context.Context
	end     context.CancelCauseFunc
	reading progress

	mu      sync.Mutex
	lastID  uint32
	pending map[uint32]*Exchange
}

// NewPeer returns a peer that can send. It receives once [Peer.Listen] is called.
// The caller closes the streams when the peer has ended.
func NewPeer(in io.Reader, out io.Writer, config Config) *Peer {
	p := &Peer{config: config, pending: map[uint32]*Exchange{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.decoder = NewDecoder(watchedReader{in, &p.reading}, config.In)
	p.outbox = newOutbox(p.life, out)
	go p.keepAlive()
	return p
}

// Context ends when the peer does.
func (p *Peer) Context() context.Context { return p.life }

// Err returns why the peer ended, or nil.
func (p *Peer) Err() error { return context.Cause(p.life) }

// End ends the peer and every request under way. The first cause is kept.
func (p *Peer) End(cause error) { p.end(cause) }

// Allow lets the other end send that much more in total.
func (p *Peer) Allow(weight int64) { p.decoder.spent.Add(-weight) }

// ForgetSpent lets the other end send as much again as it could at the start.
func (p *Peer) ForgetSpent() { p.decoder.spent.Store(0) }

// Listen starts to receive. Answers go to their requests, and all else to
// handle, in order. Nothing is received while handle runs, and its error ends the peer.
func (p *Peer) Listen(handle func(id uint32, m Message) error) {
	go func() {
		for p.Err() == nil {
			id, m, err := p.decoder.Next()
			switch m.(type) {
			case nil, *Heartbeat:
			case *Event, *Data, *Manifest, *Answer, *Done:
				err = p.deliver(id, m)
			default:
				err = handle(id, m)
			}
			if err != nil {
				p.End(err)
			}
		}
	}()
}

func (p *Peer) deliver(id uint32, m Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.pending[id]
	if e == nil {
		return errors.New("an answer came to a request that was not made")
	}
	if _, last := m.(*Done); last {
		delete(p.pending, id)
	}
	e.answers = append(e.answers, m)
	signal(e.arrived)
	return nil
}

// Send sends a message without ever waiting. It fails only if the message cannot be encoded.
func (p *Peer) Send(id uint32, m Message) error { return p.put(id, m, true) }

// Answer is Send for a producer: it waits while much is still unsent.
func (p *Peer) Answer(id uint32, m Message) error {
	p.outbox.waitBelow(maxBacklog)
	return p.put(id, m, true)
}

// Post is Answer for a message that may wait a moment for company.
func (p *Peer) Post(id uint32, m Message) error {
	p.outbox.waitBelow(maxBacklog)
	return p.put(id, m, false)
}

// Finish answers a request for the last time. If done cannot be sent, the reason is sent in its place.
func (p *Peer) Finish(id uint32, done *Done) {
	if err := p.Answer(id, done); err != nil {
		_ = p.Answer(id, Failure(fmt.Errorf("the result cannot be returned: %w", err))) // a short text always encodes
	}
}

var scratch = sync.Pool{New: func() any { return new([largestCopied]byte) }}

func (p *Peer) put(id uint32, m Message, urgent bool) error {
	buffer := scratch.Get().(*[largestCopied]byte)
	defer scratch.Put(buffer)
	frame, err := Encode(buffer[:], id, m, p.config.Out)
	if err == nil {
		p.outbox.put(frame, urgent)
	}
	return err
}

// Flush waits until all is written, or the peer has ended.
func (p *Peer) Flush() { p.outbox.waitBelow(0) }

// Exchange is a request and its answers. One goroutine reads it.
type Exchange struct {
	ID      uint32
	peer    *Peer
	arrived chan struct{}
	answers []Message // guarded by peer.mu
}

// Request sends a request.
func (p *Peer) Request(m Message) (*Exchange, error) {
	if err := p.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.lastID++
	e := &Exchange{ID: p.lastID, peer: p, arrived: make(chan struct{}, 1)}
	p.pending[e.ID] = e
	p.mu.Unlock()
	if err := p.Send(e.ID, m); err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, e.ID)
		return nil, err
	}
	return e, nil
}

// Next returns the next answer. What arrived before the peer ended is still returned.
func (e *Exchange) Next(ctx context.Context) (Message, error) {
	for {
		ended := e.peer.Err()
		if m := e.take(); m != nil {
			return m, nil
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-e.arrived:
		case <-e.peer.life.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (e *Exchange) take() (m Message) {
	e.peer.mu.Lock()
	defer e.peer.mu.Unlock()
	if len(e.answers) > 0 {
		m, e.answers[0] = e.answers[0], nil
		e.answers = e.answers[1:]
	}
	return m
}

// Stop asks the other end to end the request, which it confirms with Done.
func (e *Exchange) Stop(now bool) { _ = e.peer.Send(e.ID, &Stop{Now: now}) } // a Stop always encodes

// Unexpected returns the error for a message that is out of place.
func Unexpected(m Message) error { return fmt.Errorf("unexpected message %T", m) }

// keepAlive counts ticks and not time, so that a suspended process does not blame the other end.
func (p *Peer) keepAlive() {
	ticker := time.NewTicker(p.config.Heartbeat)
	defer ticker.Stop()
	limit := int32(p.config.Patience / p.config.Heartbeat)
	for {
		select {
		case <-p.life.Done():
			return
		case <-ticker.C:
		}
		if p.reading.stuckFor() > limit || p.outbox.writing.stuckFor() > limit {
			p.End(fmt.Errorf("%w for %v", ErrStalled, p.config.Patience))
		}
		_ = p.Send(0, &Heartbeat{}) // it has no fields to fail on
	}
}

// progress counts the ticks for which one read or write has been blocked.
type progress struct {
	blocked atomic.Bool
	ticks   atomic.Int32
}

func (p *progress) watch(transfer func([]byte) (int, error), b []byte) (int, error) {
	p.ticks.Store(0)
	p.blocked.Store(true)
	defer p.blocked.Store(false)
	return transfer(b)
}

func (p *progress) stuckFor() int32 {
	if !p.blocked.Load() {
		return 0
	}
	return p.ticks.Add(1)
}

type watchedReader struct {
	in       io.Reader
	progress *progress
}

func (r watchedReader) Read(b []byte) (int, error) { return r.progress.watch(r.in.Read, b) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
