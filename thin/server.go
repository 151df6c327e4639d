package thin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
)

const (
	maxRequestsInAll = 100_000
	maxMineCalls     = 10_000
	maxPillarReloads = 1000
	maxLogins        = 2 // after the run, and after its rollback
	maxBorrows       = 20_000
	maxBorrowedBytes = 128 << 20
	streamPiece      = 128 << 10
)

// server answers a host's requests: for files under the roots, for the mine, for its own pillar, and for Salt's code.
type server struct {
	peer     *wire.Peer
	setup    func() *configured
	slots    chan struct{}
	slotWait time.Duration
	// Only the receiving goroutine counts.
	requests, mineCalls, pillarReloads, borrows int
	borrowedBytes                               atomic.Int64

	guard atomic.Pointer[guard] // of the state run under way, if it has --guard-login

	mu       sync.Mutex
	underWay map[uint32]*request
}

type guard struct {
	login func(context.Context) error
	asked int
}

type request struct {
	id       uint32
	cancel   context.CancelFunc
	inFlight atomic.Int64 // bytes of a stream that the host has not consumed
	credited chan struct{}
}

func newServer(peer *wire.Peer, setup func() *configured, slotWait time.Duration) *server {
	return &server{peer: peer, setup: setup, slots: make(chan struct{}, wire.MaxRequests), slotWait: slotWait, underWay: map[uint32]*request{}}
}

// handle returns an error, which ends the session, for what no real runner would send.
func (s *server) handle(id uint32, m wire.Message) error {
	setup := s.setup()
	files := confined{setup.Files}
	switch m := m.(type) {
	case *wire.Fetch:
		if len(m.Refs) == 0 || len(m.Refs) > wire.MaxFetch {
			return fmt.Errorf("the host asks for %d files at once", len(m.Refs))
		}
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done {
			manifest, err := fetch(ctx, files, m.Refs)
			return s.answerWith(id, manifest, err)
		})
	case *wire.List:
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done {
			entries, err := files.List(ctx, m.Folder)
			return s.answerWith(id, &wire.Manifest{Listings: []wire.Listing{{Folder: m.Folder, Entries: entries}}}, err)
		})
	case *wire.Open:
		return s.start(id, func(ctx context.Context, r *request) *wire.Done {
			return wire.Failure(s.stream(ctx, r, files, m.Ref))
		})
	case *wire.Call:
		if !module.Lookup(m.Function).Is(module.HostMayCall) {
			return fmt.Errorf("the host asks the controller to run %.100q, but may only ask for mine.get", m.Function)
		}
		if s.mineCalls++; s.mineCalls > maxMineCalls {
			return fmt.Errorf("the host has called mine.get more than %d times", maxMineCalls)
		}
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done {
			if setup.Call == nil {
				return wire.Failure(errors.New("mine.get: this run has no mine"))
			}
			value, err := setup.Call(ctx, m.Function, m.Args)
			if err != nil {
				return wire.Failure(err)
			}
			return &wire.Done{Value: value}
		})
	case *wire.Pillar:
		if s.pillarReloads++; s.pillarReloads > maxPillarReloads {
			return fmt.Errorf("the host has reloaded its pillar more than %d times", maxPillarReloads)
		}
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done {
			if setup.Pillar == nil {
				return wire.Failure(errors.New("this run has no pillar"))
			}
			pillar, secrets, err := setup.Pillar(ctx, m.Grains)
			if err != nil {
				return wire.Failure(err)
			}
			return &wire.Done{Value: data.NewMap("pillar", pillar, "secrets", secrets)}
		})
	case *wire.Borrow:
		switch s.borrows++; {
		case setup.Library == nil:
			return errors.New("the host asks for Salt's code, but salt_python is not set")
		case s.borrows > maxBorrows:
			return fmt.Errorf("the host has asked for Salt's code more than %d times", maxBorrows)
		}
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done { return s.lend(ctx, setup.Library, m) })
	case *wire.Login:
		g := s.guard.Load()
		if g == nil || g.asked == maxLogins {
			return errors.New("the host asks for a trial login that --guard-login does not allow")
		}
		g.asked++
		return s.start(id, func(ctx context.Context, _ *request) *wire.Done { return wire.Failure(g.login(ctx)) })
	case *wire.Stop:
		if r := s.find(id); r != nil {
			r.cancel()
		}
	case *wire.Credit:
		if r := s.find(id); r != nil {
			r.inFlight.Add(-int64(m.Bytes))
			select {
			case r.credited <- struct{}{}:
			default:
			}
		}
	default:
		return wire.Unexpected(m)
	}
	return nil
}

func (s *server) lend(ctx context.Context, library plugin.Library, m *wire.Borrow) *wire.Done {
	switch {
	case len(m.Question)+len(m.Subject) > maxPathLength:
		return wire.Failure(errors.New("the name is too long"))
	case s.borrowedBytes.Load() > maxBorrowedBytes:
		return wire.Failure(fmt.Errorf("this host has borrowed more than %d MB from Salt", maxBorrowedBytes>>20))
	}
	value, err := library(ctx, plugin.Question(m.Question), m.Subject)
	if err != nil {
		return wire.Failure(err)
	}
	s.borrowedBytes.Add(textSize(value))
	return &wire.Done{Value: value}
}

// textSize adds up the texts in a value.
func textSize(value data.Value) (size int64) {
	items, _ := data.Items(value)
	for _, item := range items {
		size += textSize(item)
	}
	switch t := value.(type) {
	case string:
		return int64(len(t))
	case *data.Map:
		for _, item := range t.All() {
			size += textSize(item)
		}
	}
	return size
}

func (s *server) find(id uint32) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.underWay[id]
}

func (s *server) start(id uint32, work func(context.Context, *request) *wire.Done) error {
	if s.requests++; s.requests > maxRequestsInAll {
		return fmt.Errorf("the host has made more than %d requests", maxRequestsInAll)
	}
	// A slot is freed just after its answer has left, so an honest host can be a moment early.
	select {
	case s.slots <- struct{}{}:
	case <-time.After(s.slotWait):
		return fmt.Errorf("the host makes more than %d requests at once", wire.MaxRequests)
	}
	ctx, cancel := context.WithCancel(s.peer.Context())
	r := &request{id: id, cancel: cancel, credited: make(chan struct{}, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.underWay[id] = r
	go func() {
		defer func() { <-s.slots }()
		defer cancel()
		s.peer.Finish(id, work(ctx, r))
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.underWay, id)
	}()
	return nil
}

func (s *server) answerWith(id uint32, manifest *wire.Manifest, err error) *wire.Done {
	if err == nil {
		err = s.peer.Answer(id, manifest)
	}
	return wire.Failure(err)
}

func fetch(ctx context.Context, files fileserver.Files, refs []fileserver.Ref) (*wire.Manifest, error) {
	manifest, room := new(wire.Manifest), int64(wire.MaxFetchBytes)
	for i, ref := range refs {
		file, err := describe(ctx, files, ref)
		if err == nil && file.Info.Size <= min(room, wire.MaxInline) {
			room -= file.Info.Size
			err = inline(ctx, files, &file)
		}
		if err == nil {
			manifest.Files = append(manifest.Files, file)
		} else if i == 0 {
			return nil, err
		}
	}
	return manifest, nil
}

func (s *server) stream(ctx context.Context, r *request, files fileserver.Files, ref fileserver.Ref) error {
	file, err := files.Open(ctx, ref)
	if err != nil {
		return err
	}
	defer file.Close()
	piece := make([]byte, streamPiece)
	for ctx.Err() == nil {
		if r.inFlight.Load() >= wire.Window {
			select {
			case <-r.credited:
			case <-ctx.Done():
			}
			continue
		}
		n, readErr := file.Read(piece)
		r.inFlight.Add(int64(n))
		if err := s.peer.Answer(r.id, &wire.Data{Bytes: string(piece[:n])}); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return withoutOrigin(ref, readErr)
		}
	}
	return ctx.Err()
}
