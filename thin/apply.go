package thin

import (
	"context"
	"fmt"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// allowancePerState raises a host's total limit, so that the limit is not one on the size of a tree.
const allowancePerState = 4 << 10

func (s *Session) apply(ctx context.Context, bundle *wire.Bundle, locking wire.Locking, abort <-chan struct{}, emit func(outcome.Event)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if current := *s.setup.Load(); current.setup != bundle.Setup {
		current.setup = bundle.Setup
		if err := s.configure(current); err != nil {
			return err
		}
	}
	if bundle.Login != nil {
		s.server.guard.Store(&guard{login: bundle.Login})
		defer s.server.guard.Store(nil)
	}
	s.peer.Allow(int64(len(bundle.Chunks)) * allowancePerState)
	exchange, err := s.peer.Request(&wire.Apply{
		Chunks: bundle.Chunks, OnlyID: bundle.OnlyID, Locking: locking, Holder: s.options.Holder, Scope: s.lockScope(), Manifest: bundle.Manifest,
		Secrets: bundle.Secrets, Pin: bundle.Pin, Plan: bundle.Plan, Undo: bundle.Undo, Origin: bundle.Origin,
	})
	if err != nil {
		return s.orBroken(fmt.Errorf("sending the states: %w", err))
	}

	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { s.interrupt(waiting, exchange, abort, giveUp) })()

	tally := newTally(bundle)
	for {
		answer, err := exchange.Next(waiting)
		switch answer := answer.(type) {
		case nil:
			if s.peer.Err() == nil {
				err = errInterrupted(ctx)
			}
			return tally.cutShort(s.orBroken(err))
		case *wire.Done:
			return tally.conclude(ctx, answer.Err())
		case *wire.Event:
			if err = tally.count(answer); err == nil {
				emit(outcome.Event{Tag: answer.Tag, Return: answer.Return})
			}
		default:
			err = wire.Unexpected(answer)
		}
		if err != nil {
			s.peer.End(err)
			return tally.cutShort(err)
		}
	}
}

// lockScope keeps apart masterless runs whose root_dir differs: to Salt they are separate minions.
func (s *Session) lockScope() string {
	if root := s.setup.Load().setup.Opts.Text("root_dir"); s.link.local && root != "/" {
		return root
	}
	return ""
}

// interrupt asks the run to stop. Once abort is closed it ends the state under way, and soon stops waiting for it.
func (s *Session) interrupt(waiting context.Context, exchange *wire.Exchange, abort <-chan struct{}, giveUp func()) {
	defer giveUp()
	exchange.Stop(false)
	select {
	case <-waiting.Done():
		return
	case <-abort:
	}
	exchange.Stop(true)
	select {
	case <-waiting.Done():
	case <-time.After(s.options.Timing.AbortWait):
	}
}

type interruptedError struct{ cause error }

func (e interruptedError) Error() string { return "interrupted" }
func (e interruptedError) Unwrap() error { return e.cause }

func errInterrupted(ctx context.Context) error { return interruptedError{ctx.Err()} }
