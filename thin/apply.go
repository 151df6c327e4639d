package thin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/engine"
	"github.com/xssh/xssh/internal/output"
	"github.com/xssh/xssh/internal/state"
	"github.com/xssh/xssh/internal/wire"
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

// holder names this process to other runs. The random part tells containers with one name and pid apart.
var holder = sync.OnceValue(func() string {
	machine, _ := os.Hostname()
	user := os.Getenv("USER")
	if user == "" {
		user = fmt.Sprintf("uid %d", os.Getuid())
	}
	return fmt.Sprintf("xssh run %s of %s on %s, pid %d", strings.ToLower(rand.Text()[:6]), user, machine, os.Getpid())
})

// Apply sends the bundle and streams the results. When ctx ends, the state under way may finish, within a limit.
// Faults found before anything ran come back as errors.Join of their texts.
//
// It returns nil only if every state has a result, or a failed one ended the run.
func (s *Session) Apply(ctx context.Context, job Job, emit func(engine.Event)) error {
	bundle := pack(ctx, s.setup.Load().Files, job.Chunks)
	if err := ctx.Err(); err != nil {
		return err
	}
	s.peer.Allow(int64(len(job.Chunks)) * allowancePerState)
	exchange, err := s.peer.Request(&wire.Apply{
		Chunks: job.Chunks, OnlyID: job.OnlyID, Queue: job.Queue, NoLock: job.NoLock, Holder: holder(), Scope: s.lockScope(), Bundle: bundle,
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
				emit(engine.Event{Tag: answer.Tag, Return: answer.Return})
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
	for step, grace := range []time.Duration{s.options.timing.stopGrace, s.options.timing.abortWait} {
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

// tally checks a host's events against the states that it was sent.
type tally struct {
	owed      map[string]bool // the states that must have a result and have none yet
	due       int
	underWay  map[string]bool
	maxEvents int
	events    int
	failed    bool
}

func newTally(job Job) *tally {
	// A state starts and ends, and may do so again for each state that it listens to.
	const eventsPerState, spareEvents = 8, 1000
	t := &tally{owed: make(map[string]bool, len(job.Chunks)), underWay: map[string]bool{}, maxEvents: eventsPerState*len(job.Chunks) + spareEvents}
	for _, chunk := range job.Chunks {
		if job.OnlyID == "" || chunk.Low.Text("__id__") == job.OnlyID {
			t.owed[chunk.Tag()] = true
		}
	}
	t.due = len(t.owed)
	return t
}

func (t *tally) count(event *wire.Event) error {
	if t.events++; t.events > t.maxEvents {
		return errors.New("the host reports more results than it was sent states")
	}
	if event.Return == nil {
		t.underWay[event.Tag] = true
		return nil
	}
	result, ok := event.Return.Lookup("result")
	if !ok || result != nil && result != true && result != false {
		return errors.New("the host reports a result that is neither true, false nor null")
	}
	t.failed = t.failed || result == false
	delete(t.underWay, event.Tag)
	delete(t.owed, event.Tag)
	return nil
}

// conclude judges a run that the host says is over.
func (t *tally) conclude(ctx context.Context, fault error) error {
	complete := len(t.owed) == 0 && len(t.underWay) == 0
	switch {
	case ctx.Err() != nil && (fault != nil || !complete):
		return fmt.Errorf("%w; %s", errInterrupted(ctx), t.describe("did not run"))
	case fault != nil && t.events == 0:
		return fault
	case fault != nil:
		return fmt.Errorf("%w; %s", fault, t.describe("did not run"))
	case complete || t.failed && len(t.underWay) == 0: // failhard
		return nil
	}
	return t.cutShort(errors.New("the host ended the run early"))
}

func (t *tally) cutShort(cause error) error {
	return fmt.Errorf("%w; %s", cause, t.describe("have no result, and may or may not have run"))
}

func (t *tally) describe(fate string) string {
	const shown = 10
	var unknown []string
	rest := len(t.owed)
	for tag := range t.underWay {
		if t.owed[tag] {
			rest--
		}
		unknown = append(unknown, describeTag(tag))
	}
	slices.Sort(unknown)
	text := fmt.Sprintf("%d of %d states %s", rest, t.due, fate)
	if len(unknown) == 0 {
		return text
	}
	underWay := "the outcome of " + strings.Join(unknown[:min(len(unknown), shown)], ", ") + " is unknown"
	if rest == 0 {
		return underWay
	}
	return underWay + "; another " + text
}

// describeTag turns module_|-id_|-name_|-function into words.
func describeTag(tag string) string {
	parts := strings.Split(tag, "_|-")
	if len(parts) < 4 {
		return fmt.Sprintf("%.200q", tag)
	}
	return output.Printable(fmt.Sprintf("%.200q (%.50s.%.50s)", parts[1], parts[0], parts[len(parts)-1]))
}
