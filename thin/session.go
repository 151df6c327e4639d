package thin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

const (
	maxLazyGrains = 64
	maxLogBytes   = 4 << 20
)

var errClosed = errors.New("the session is closed")

// streams is the pair of streams that leads to a runner.
type streams struct {
	In     io.Reader
	Out    io.Writer
	HangUp func()
	// ExitReason, if set, says what became of a runner that has gone.
	ExitReason func() string
	// local marks a runner in this process. It closes ended when it has wound down.
	local bool
	ended <-chan struct{}
}

// Session is a running runner. Its methods may be called concurrently.
type Session struct {
	peer    *wire.Peer
	link    streams
	options sessionOptions
	grains  *data.Map
	setup   atomic.Pointer[configured]
	console atomic.Pointer[module.Console] // takes the Output of the request under way
	boot    wire.Boot
	hello   atomic.Pointer[chan *wire.Hello] // set while a greeting is awaited
	explain func() error
	hangUp  func()

	// Only the receiving goroutine touches these.
	server   *server // nil until greeted; each greeting starts its limits anew
	logBytes int
}

// newSession waits for the greeting of the runner at the end of the streams. The context bounds only that wait.
func newSession(ctx context.Context, l streams, options sessionOptions) (*Session, error) {
	options = options.withDefaults()
	config := wire.Config{In: wire.FromHost, Out: wire.FromController, Heartbeat: options.Timing.Heartbeat, Patience: options.Timing.Patience}
	if l.local {
		config.Out.Compress = false
	}
	hello := make(chan *wire.Hello, 1)
	s := &Session{peer: wire.NewPeer(l.In, l.Out, config), link: l, options: options, hangUp: sync.OnceFunc(l.HangUp)}
	s.setup.Store(&configured{setup: new(wire.Setup), Services: wire.Services{Files: fileserver.Empty{}}})
	s.hello.Store(&hello)
	s.explain = sync.OnceValue(s.explainEnd)
	context.AfterFunc(s.peer.Context(), func() {
		_ = s.explain() // while the reason for the runner's exit can still be read
		s.hangUp()
	})
	s.peer.Listen(s.handle)
	if err := s.awaitGreeting(ctx, hello, options.Timing.Patience); err != nil {
		return nil, err
	}
	return s, nil
}

// awaitGreeting ends the session if it fails.
func (s *Session) awaitGreeting(ctx context.Context, hello <-chan *wire.Hello, patience time.Duration) (err error) {
	select {
	case greeting := <-hello:
		err = s.accept(greeting)
	case <-s.peer.Context().Done():
		err = s.Err()
	case <-time.After(patience):
		err = fmt.Errorf("the runner did not greet within %v", patience)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.peer.End(err)
	}
	return err
}

func (s *Session) accept(hello *wire.Hello) error {
	if len(hello.Lazy) > maxLazyGrains {
		return fmt.Errorf("the host names more than %d lazy grains", maxLazyGrains)
	}
	s.grains, s.boot = hello.Grains, hello.Boot
	for _, name := range hello.Lazy {
		s.grains.SetLazy(name, func() data.Value { return s.fetchGrain(name) })
	}
	if !s.link.local {
		s.grains.Delete("id") // that is the roster's to say
	}
	return nil
}

func (s *Session) handle(id uint32, m wire.Message) error {
	if hello, ok := m.(*wire.Hello); ok || s.server == nil {
		awaited := s.hello.Swap(nil)
		switch {
		case !ok || awaited == nil:
			return wire.Unexpected(m)
		case hello.Version != wire.Version:
			return fmt.Errorf("the runner speaks protocol %d, not %d", hello.Version, wire.Version)
		case hello.Fault != "":
			return wire.Failure(errors.New(hello.Fault)).Err()
		}
		s.server, s.logBytes = newServer(s.peer, s.setup.Load, s.options.Timing.Heartbeat), 0
		s.peer.ForgetSpent()
		*awaited <- hello
		return nil
	}
	switch m := m.(type) {
	case *wire.Log:
		s.log(m)
	case *wire.Output:
		s.takeOutput(m)
	default:
		return s.server.handle(id, m)
	}
	return nil
}

func (s *Session) log(record *wire.Log) {
	const recordWeight = 200
	if s.logBytes > maxLogBytes {
		return
	}
	if s.logBytes += recordWeight + len(record.Text); s.logBytes > maxLogBytes {
		s.options.Log.Warn("the host logs too much; the rest is dropped")
		return
	}
	s.options.Log.Log(context.Background(), min(record.Level, slog.LevelError), printable.Text(record.Text))
}

// Grains returns the host's grains. Those of a remote host have no id, which is the roster's to say.
// Reading a costly one, such as fqdn, asks the host; if that fails the value is nil, and [Session.Err] says why.
func (s *Session) Grains() *data.Map { return s.grains }

// fetchGrain ends the session if it fails: whatever was made from the missing value must not be applied.
func (s *Session) fetchGrain(name string) data.Value {
	ctx, cancel := context.WithTimeout(context.Background(), s.options.Timing.Patience)
	defer cancel()
	done, err := s.ask(ctx, &wire.Grain{Name: name})
	if err != nil {
		s.peer.End(fmt.Errorf("reading the grain %q: %w", name, err))
		return nil
	}
	return done.Value
}

// Err returns what broke the session, if anything has.
func (s *Session) Err() error {
	if cause := s.peer.Err(); cause == nil || errors.Is(cause, errClosed) {
		return nil
	}
	return s.explain()
}

func (s *Session) explainEnd() error {
	cause := s.peer.Err()
	gone := errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF)
	if gone {
		cause = errors.New("the runner ended or the connection was lost")
	}
	if gone && s.link.ExitReason != nil {
		if reason := s.link.ExitReason(); reason != "" {
			return fmt.Errorf("%w: %s", cause, reason)
		}
	}
	return cause
}

// orBroken prefers the reason why the session ended to what a request made of it.
func (s *Session) orBroken(err error) error {
	if s.peer.Err() != nil {
		return s.explain()
	}
	return err
}

// configured is what the runner's module.Env was made of, and what answers its requests.
type configured struct {
	setup *wire.Setup
	wire.Services
}

func (s *Session) configure(c configured) error {
	message := *c.setup
	// The runner puts its own back. Sending these grains would fetch every lazy one.
	message.Opts = message.Opts.Copy()
	for _, key := range []string{"grains", "pillar"} {
		if message.Opts.Has(key) {
			message.Opts.Set(key, nil)
		}
	}
	message.Envs, message.LogLevel = c.Files.Envs(), slog.LevelDebug
	for message.LogLevel < slog.LevelError && !s.options.Log.Enabled(context.Background(), message.LogLevel) {
		message.LogLevel++
	}
	s.setup.Store(&c)
	if err := s.peer.Send(0, &message); err != nil {
		// The runner must not go on in its old environment, which may not be a dry run.
		s.peer.End(fmt.Errorf("sending pillar and options: %w", err))
	}
	return s.orBroken(nil)
}

// call runs an execution function on the host. It is a module.Caller, and passes module.MarkFailed on.
// When ctx ends, so does the function.
func (s *Session) call(ctx context.Context, function string, args arg.List) (data.Value, error) {
	console := module.ConsoleOf(ctx)
	done, err := s.follow(ctx, &wire.Call{Function: function, Args: args, Stream: console.Stdout != nil}, console)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function, err)
	}
	if done.Failed {
		module.MarkFailed(ctx)
		console.Status = done.Status
	}
	return done.Value, done.Err()
}

func (s *Session) ask(ctx context.Context, request wire.Message) (*wire.Done, error) {
	return s.askEach(ctx, request, func(*wire.Answer) bool { return false })
}

// askEach passes the answers that come before the Done to take, which returns false for one that is out of place.
func (s *Session) askEach(ctx context.Context, request wire.Message, take func(*wire.Answer) bool) (*wire.Done, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	exchange, err := s.peer.Request(request)
	if err != nil {
		return nil, s.orBroken(err)
	}
	for {
		answer, err := exchange.Next(ctx)
		switch answer := answer.(type) {
		case *wire.Done:
			return answer, nil
		case nil:
			s.abandon(ctx, exchange)
			return nil, s.orBroken(err)
		case *wire.Answer:
			if take(answer) {
				continue
			}
		}
		s.peer.End(wire.Unexpected(answer))
		return nil, s.orBroken(nil)
	}
}

// abandon waits for the runner to confirm, since hanging up before it has heard would let the function run on.
func (s *Session) abandon(ctx context.Context, exchange *wire.Exchange) {
	exchange.Stop(true)
	confirm, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Timing.AbortWait)
	defer cancel()
	for {
		answer, _ := exchange.Next(confirm)
		if _, more := answer.(*wire.Answer); !more {
			return
		}
	}
}

// Close ends the runner.
func (s *Session) Close() error {
	s.peer.End(errClosed)
	s.hangUp()
	if s.link.local {
		<-s.link.ended
	}
	return nil
}
