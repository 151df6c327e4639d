package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller/minestore"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/roster"
)

// settle applies on_error to a host's answer, and keeps a good one for later runs.
func (r *jobRun) settle(ctx context.Context, host *roster.Host, q mineQuery, undecided bool, answer mineAnswer) mineAnswer {
	warn := func(format string, args ...any) {
		message := "mine.get: " + fmt.Sprintf(format, args...)
		if _, said := r.mineOf(host).warned.LoadOrStore(message, true); !said {
			r.site.Log.Warn(message)
		}
	}
	switch {
	case ctx.Err() != nil, errors.Is(answer.err, errUndeclared), answer.err != nil && q.OnError == mine.Fail:
	case answer.err != nil && q.OnError == mine.Skip:
		warn("%s is left out of %s: %v", host.ID, q.Function, answer.err)
		return mineAnswer{}
	case answer.err != nil:
		last, err := r.lastAnswer(host, q, undecided && answer.offered == nil)
		if err != nil {
			return mineAnswer{err: fmt.Errorf("%w; and %w", answer.err, err)}
		}
		if last.given {
			warn("the last answer of %s for %s is used: %v", host.ID, q.Function, answer.err)
		}
		return last
	case answer.offered != nil && !r.job.Offline && !r.isOld() && !placeholder.Wanted(r.site.Config.Opts):
		type kept struct {
			function string
			given    bool // a host may be told less than the operator's templates
		}
		_, err := memo.Get(&r.mineOf(host).once, kept{q.Function, answer.given}, func() (any, error) { return nil, r.keepAnswer(host, q.Function, answer) })
		if err != nil && q.OnError == mine.Last {
			warn("the answer of %s for %s is not kept: %v", host.ID, q.Function, err)
		}
	}
	return answer
}

var (
	errGrainsUnseen = errors.New("no run has seen the grains that the target needs")
	errNoneKept     = errors.New("no earlier answer was kept; on_error='skip' leaves the host out")
)

func (r *jobRun) pickedByLastGrains(host *roster.Host, target match.Target) (bool, error) {
	h := r.newHostRun(host)
	grains, err := h.lastSeenGrains()
	if err != nil {
		return false, err
	}
	picked, err := match.Matches(target.Kind, target.Expression, match.Subject{Target: host.Target(grains), Opts: r.site.Config.Opts})
	if h.neverSeen || h.missed.err() != nil {
		return false, errGrainsUnseen
	}
	return picked, err
}

// lastAnswer matches an undecided host on the grains last seen.
func (r *jobRun) lastAnswer(host *roster.Host, q mineQuery, undecided bool) (mineAnswer, error) {
	if undecided {
		if picked, err := r.pickedByLastGrains(host, q.target); err != nil || !picked {
			return mineAnswer{}, err
		}
	}
	record, err := r.lastMine.Load(host.ID)
	value, given := record.Answers.Lookup(q.Function)
	if err == nil && !given && !slices.Contains(record.Lacks, q.Function) {
		err = errNoneKept
	}
	return mineAnswer{given: given, value: value}, err
}

// keepAnswer drops the one before, even if it cannot keep this one.
func (r *jobRun) keepAnswer(host *roster.Host, name string, answer mineAnswer) error {
	var refusal error
	if r.holdsSecret(answer.value) {
		refusal = errors.New("it holds a secret")
	}
	if refusal == nil {
		refusal = r.lastMine.Edit(host.ID, func(record *minestore.Record) {
			if answer.given && record.Answers.Has(name) {
				record.Answers.Set(name, answer.value) // in its place, so that the file stays as it is
			} else if record.Forget(name); answer.given {
				record.Answers.Set(name, answer.value)
			} else {
				record.Lacks = append(record.Lacks, name)
			}
		})
	}
	if refusal != nil {
		_ = r.lastMine.Edit(host.ID, func(record *minestore.Record) { record.Forget(name) }) // the first error says enough
	}
	return refusal
}

func (c *Controller) holdsSecret(value data.Value) bool {
	before := data.Repr(value)
	return data.Repr(c.site.Secrets.HideIn(data.Clone(value))) != before
}
