package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// retryPolicy is the retry argument. The zero value tries once.
type retryPolicy struct {
	attempts        int64
	until           bool
	interval, splay int64 // in seconds
}

var retryKeys = []string{"attempts", "interval", "splay", "until"}

// readRetry follows Salt, which puts its default in place of whatever it cannot read.
func (n *node) readRetry() {
	given := n.Low.Get("retry")
	if given == nil || given == false {
		return
	}
	n.retry = retryPolicy{attempts: 2, until: true, interval: 30}
	settings, ok := given.(*data.Map)
	if !ok && given != true {
		n.warn("retry should be True or a map, not %s; it tries twice, 30 seconds apart", data.TypeName(given))
	}
	numbers := map[string]*int64{"attempts": &n.retry.attempts, "interval": &n.retry.interval, "splay": &n.retry.splay}
	for key, value := range settings.All() {
		name := data.Str(key)
		number, isNumber := value.(int64)
		truth, isTruth := value.(bool)
		switch {
		case name == "until" && isTruth:
			n.retry.until = truth
		case isNumber && number >= 0 && numbers[name] != nil:
			*numbers[name] = number
		case diag.Slip(name, retryKeys) != "":
			n.fault(diag.Misspelt("key of retry", name, diag.Slip(name, retryKeys)))
		default:
			n.warn("retry ignores %s: %s; it takes whole numbers for attempts, interval and splay, and True or False for until", name, data.Repr(value))
		}
	}
}

func (p retryPolicy) satisfied(outcome state.Outcome) bool {
	return p.until && outcome == state.Succeeded || !p.until && outcome == state.Failed
}

func (p retryPolicy) pause() time.Duration {
	return time.Duration(p.interval+int64(rand.Uint64N(uint64(p.splay)+1))) * time.Second
}

// persist attempts a state as often as its retry argument allows.
func (r *run) persist(ctx context.Context, env *module.Env, n *node, how manner) result {
	if n.umask.Set {
		r.parallel.Wait()
		defer syscall.Umask(syscall.Umask(int(n.umask.Bits)))
	}
	outcome := r.attempt(ctx, env, n, how)
	history := ""
	for attempt := int64(1); attempt < n.retry.attempts && !env.Test && !n.retry.satisfied(outcome.Outcome); attempt++ {
		if !r.sleep(ctx, n.retry.pause()) {
			break
		}
		history += fmt.Sprintf("Attempt %d: %s\n", attempt, outcome.Comment)
		earlier := outcome.Changes
		if outcome = r.attempt(ctx, env, n, how); outcome.Changes.Len() == 0 {
			outcome.Changes = earlier // what a failed attempt did change still counts
		}
	}
	outcome.Comment = history + outcome.Comment
	return outcome
}

// sleep returns false if the run is stopped meanwhile.
func (r *run) sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-r.options.Stop:
	case <-ctx.Done():
	case <-time.After(pause):
		return true
	}
	return false
}
