package session

import (
	"context"
	"fmt"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Job is a state run.
type Job struct {
	Chunks []state.Chunk
	OnlyID string
	Queue  bool // wait for the host's lock instead of failing
	NoLock bool // concurrent=True
}

// allowancePerState raises a host's total limit, so that the limit is not one on the size of a tree.
const allowancePerState = 4 << 10

// Apply sends the bundle and streams the results. When ctx ends, the state under way may finish, within a limit.
// Faults found before anything ran come back as errors.Join of their texts.
//
// It returns nil only if every state has a result, or a failed one ended the run.
func (s *Session) Apply(ctx context.Context, job Job, emit func(outcome.Event)) error {
	bundle := pack(ctx, s.setup.Load().Files, job.Chunks)
	if err := ctx.Err(); err != nil {
		return err
	}
	s.peer.Allow(int64(len(job.Chunks)) * allowancePerState)
	exchange, err := s.peer.Request(&wire.Apply{
		Chunks: job.Chunks, OnlyID: job.OnlyID, Queue: job.Queue, NoLock: job.NoLock, Holder: s.options.Holder, Scope: s.lockScope(), Bundle: bundle,
	})
	if err != nil {
		return s.orBroken(fmt.Errorf("sending the states: %w", err))
	}

	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { s.interrupt(waiting, exchange, giveUp) })()

	tally := newTally(job)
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
	if root := s.setup.Load().Opts.Text("root_dir"); s.link.local && root != "/" {
		return root
	}
	return ""
}

// interrupt asks the run to stop, then aborts it, then stops waiting for it.
func (s *Session) interrupt(waiting context.Context, exchange *wire.Exchange, giveUp func()) {
	defer giveUp()
	for step, grace := range []time.Duration{s.options.Timing.StopGrace, s.options.Timing.AbortWait} {
		exchange.Stop(step > 0)
		select {
		case <-waiting.Done():
			return
		case <-time.After(grace):
		}
	}
}

type interruptedError struct{ cause error }

func (e interruptedError) Error() string { return "interrupted" }
func (e interruptedError) Unwrap() error { return e.cause }

func errInterrupted(ctx context.Context) error { return interruptedError{ctx.Err()} }
