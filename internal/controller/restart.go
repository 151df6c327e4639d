package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/thin"
)

// boots remembers in which boot each host ran its last job.
type boots struct {
	since time.Time // stands in for a host that has run none
	byID  sync.Map
}

type sighting struct {
	boot wire.Boot
	at   time.Time
}

// noteBoot counts only the hosts that the job is for: a look at a host's mine must not hide its restart.
func (r *jobRun) noteBoot(host *roster.Host, session *thin.Session) {
	if r.options.IdleConns > 0 && slices.Contains(r.targets, host) {
		r.boots.byID.Store(host.ID, sighting{thin.BootOf(session), time.Now()})
	}
}

func (b *boots) last(id string) sighting {
	if seen, ok := b.byID.Load(id); ok {
		return seen.(sighting)
	}
	return sighting{at: b.since}
}

// endedBy reports whether a boot that a host tells of now is a later one.
func (s sighting) endedBy(now wire.Boot) bool {
	if s.boot.ID != "" && now.ID != "" {
		return now.ID != s.boot.ID
	}
	return now.Age > 0 && now.Age < time.Since(s.at)
}

// AwaitRestart waits until a host has restarted since its last job, and its runner answers.
func (c *Controller) AwaitRestart(ctx context.Context, host *roster.Host, timeout time.Duration) Result {
	// Firewalls that limit the rate of logins allow one in about five seconds.
	const firstPause, longestPause = 500 * time.Millisecond, 6 * time.Second
	start, before := time.Now(), c.boots.last(host.ID)
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	status, why := Unreachable, errors.New("it does not answer")
	for pause := firstPause; waiting.Err() == nil; pause = min(pause*3/2, longestPause) {
		boot, err := c.bootOf(waiting, host)
		switch {
		case err == nil && before.endedBy(boot):
			c.boots.byID.Store(host.ID, sighting{boot, time.Now()})
			return Result{ID: host.ID, Status: OK, Value: "restarted", Duration: time.Since(start)}
		case err == nil:
			status, why = Failed, errors.New("it answers, but has not restarted")
			if before.boot.ID == "" {
				before.boot = boot
			}
		case waiting.Err() == nil:
			status, why = failureStatus(err), err
		}
		// The last look is not to come long before the end.
		left := timeout - time.Since(start)
		_ = clock.Sleep(waiting, max(min(pause, left/2), firstPause)) // the loop looks at the context
	}
	if why = fmt.Errorf("gave up after %v: %w", timeout, why); ctx.Err() != nil {
		status, why = Failed, errors.New("the wait was interrupted")
	}
	errs := c.messages(why)
	return Result{ID: host.ID, Status: status, Value: errs[0], Errors: errs, Duration: time.Since(start)}
}

func (c *Controller) bootOf(ctx context.Context, host *roster.Host) (wire.Boot, error) {
	h := c.unobserved(false).newHostRun(host)
	defer h.disconnect()
	if _, err := h.connect(ctx); err != nil {
		return wire.Boot{}, err
	}
	return thin.BootOf(h.conn.session), nil
}
