package thin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// tally checks a host's events against the states that it was sent.
type tally struct {
	owed      map[string]bool // the states that must have a result and have none yet
	due       int
	underWay  map[string]bool
	maxEvents int
	events    int
	failed    bool
}

const mostRollbackEvents = 100_000

func newTally(bundle *wire.Bundle) *tally {
	// A state starts and ends, and may do so again for each state that it listens to.
	const eventsPerState, spareEvents = 8, 1000
	t := &tally{owed: make(map[string]bool, len(bundle.Chunks)), underWay: map[string]bool{}, maxEvents: eventsPerState*len(bundle.Chunks) + spareEvents}
	if bundle.Undo.Rollback {
		t.maxEvents += mostRollbackEvents // only the host knows how many states that run had
	} else if bundle.Undo.Save {
		t.maxEvents *= 2
	}
	for _, chunk := range bundle.Chunks {
		if bundle.OnlyID == "" || chunk.Low.Text("__id__") == bundle.OnlyID {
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
func (t *tally) conclude(ctx context.Context, err error) error {
	complete := len(t.owed) == 0 && len(t.underWay) == 0
	switch {
	case ctx.Err() != nil && (err != nil || !complete):
		return fmt.Errorf("%w; %s", errInterrupted(ctx), t.describe("did not run"))
	case err != nil && t.events == 0:
		return err
	case err != nil:
		return fmt.Errorf("%w; %s", err, t.describe("did not run"))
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
	parts, ok := outcome.ParseTag(tag)
	if !ok {
		return fmt.Sprintf("%.200q", tag)
	}
	return printable.Text(fmt.Sprintf("%.200q (%.100s)", parts.ID, parts.Function))
}
