package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/roster"
)

// answerOf returns what a host says to a query, or where it is not to be dialled, what it said last.
func (r *jobRun) answerOf(ctx context.Context, host *roster.Host, q mineQuery, undecided bool) mineAnswer {
	if !r.job.Offline && !r.hasLeft(host) {
		return r.settle(ctx, host, q, undecided, r.askMine(ctx, host, q, undecided))
	}
	recaller := r
	if !r.job.Offline {
		recaller = r.compared.gone
	}
	type key struct {
		function            string
		target              match.Target
		fromHost, undecided bool
	}
	answer, _ := memo.Get(&recaller.mineOf(host).once, key{q.Function, q.target, q.fromHost, undecided}, func() (mineAnswer, error) {
		return recaller.recall(ctx, host, q, undecided), nil
	})
	// In a comparison, a host that is left out would hide what it changes.
	if q.OnError == mine.Skip && r.compared == nil {
		return r.settle(ctx, host, q, undecided, answer)
	}
	return answer
}

// unseen is the error for what an offline run would have to ask a host.
func unseen(why string) error { return fmt.Errorf("%s, and %w", why, snapshot.ErrOffline) }

// recall answers offline. The tree says which functions a host offers, and the cache what they gave.
func (r *jobRun) recall(ctx context.Context, host *roster.Host, q mineQuery, undecided bool) mineAnswer {
	if undecided {
		if picked, err := r.pickedByLastGrains(host, q.target); errors.Is(err, errGrainsUnseen) {
			return mineAnswer{err: unseen(err.Error())}
		} else if err != nil || !picked {
			return mineAnswer{err: err}
		}
	}
	tried, definition := r.tryOffline(ctx, host, q)
	_, isSent := definition.(sentAnswer)
	switch {
	case errors.Is(tried.err, errUndeclared), isSent, tried.err == nil && !tried.given:
		return tried
	case tried.err != nil && !needsHost(tried.err):
		return tried
	}
	last, err := r.lastAnswer(host, q, false)
	switch {
	case errors.Is(err, errNoneKept), err == nil && !last.given && tried.offered != nil:
		return mineAnswer{err: unseen("no run has kept its answer")}
	case err != nil:
		return mineAnswer{err: err}
	case r.compared != nil && tried.given: // it follows from the tree, and so may differ between the sides
		return tried
	case r.compared != nil && r.redefined(ctx, host, q, definition):
		return mineAnswer{err: unseen("its mine_functions have changed")}
	}
	last.offered = tried.offered
	return last
}

// sentAnswer is the definition of an answer that the host has sent of itself.
type sentAnswer struct{}

// tryOffline asks as far as that goes without the host, and also returns how the host's mine_functions define the answer.
func (r *jobRun) tryOffline(ctx context.Context, host *roster.Host, q mineQuery) (mineAnswer, any) {
	answer, m := r.askMine(ctx, host, q, false), r.mineOf(host)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.declared.Has(q.Function) && m.sent.Has(q.Function) {
		return answer, sentAnswer{}
	}
	return answer, data.Repr(m.declared.Get(q.Function))
}

// redefined reports whether the other side of a comparison defines a host's answer otherwise.
func (r *jobRun) redefined(ctx context.Context, host *roster.Host, q mineQuery, definition any) bool {
	c := r.compared
	former := c.hostsThen[host.ID]
	if r.isOld() || former == nil { // the answers that were seen are taken to be the commit's
		return false
	}
	_, before := c.then.tryOffline(ctx, former, q)
	return before != definition
}
