package controller

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// hostRun is a job's work on one host.
type hostRun struct {
	*jobRun
	host      *roster.Host
	conn      *hostConn // nil until connect, and when offline
	connected bool
	plan      *hostPlan       // nil unless a plan is saved or applied
	env       *hostEnv        // nil until its pillar is compiled
	abort     <-chan struct{} // the job's Abort, or the end of the host's time
	// status is what the function made of the host, if it returns no error.
	status    Status
	predicts  bool      // its own run is dry
	warnings  []string  // of a check
	neverSeen bool      // offline, and no run has seen its grains
	reported  *data.Map // grains that are newer than those with which the runner greeted
	missed    missedGrains
	answers   sync.Map   // what ReadsHost functions have said since the host last may have changed
	foresight *foresight // nil unless states are being run over SSH
}

func (r *jobRun) newHostRun(host *roster.Host) *hostRun {
	return &hostRun{jobRun: r, host: host, status: OK, abort: r.job.Abort}
}

func (r *jobRun) runHost(ctx context.Context, host *roster.Host) Result {
	start := time.Now()
	if r.job.LetFinish {
		var cancel context.CancelFunc
		ctx, cancel = untilAbort(ctx, r.job.Abort)
		defer cancel()
	}
	h := r.newHostRun(host)
	value, err := h.actInTime(ctx)
	h.disconnect()
	result := Result{ID: host.ID, Status: h.status, Value: value, Warnings: h.warnings, Dry: h.predicts, Duration: time.Since(start)}
	if err == nil {
		return result
	}
	result.Status, result.Errors = failureStatus(err), r.messages(err)
	switch {
	case value != nil:
	case result.Status == Failed && r.function.Is(module.CompilesStates) && !r.function.Is(module.TakesBack) && h.connected:
		result.Value = data.From(result.Errors)
	default:
		result.Value = strings.Join(result.Errors, "\n")
	}
	return result
}

// messages returns each error's text, with secrets hidden.
func (c *Controller) messages(err error) []string {
	var texts []string
	for _, single := range diag.Split(err) {
		texts = append(texts, c.site.Secrets.Hide(single.Error()))
	}
	return texts
}

func failureStatus(err error) Status {
	if errors.As(err, new(unreachableError)) {
		return Unreachable
	}
	return Failed
}

func (h *hostRun) act(ctx context.Context) (value data.Value, err error) {
	defer func() {
		// A bug that one host's data sets off must not cut the other hosts' runs short.
		if cause := recover(); cause != nil {
			value, err = nil, fmt.Errorf("a bug in xssh: %v\n%s", cause, debug.Stack())
		}
	}()
	if value, err = h.action(ctx, h); err == nil {
		return orError(value, h.grainErr())
	}
	// A grain that was missed comes first, as it is the likely cause of the rest.
	errs := diag.Split(h.missed.err())
	if len(errs) == 0 {
		return value, err
	}
	for _, other := range diag.Split(err) {
		if !diag.Repeats(errs, other) {
			errs = append(errs, other)
		}
	}
	return value, errors.Join(errs...)
}

// connect starts the runner, and returns the host with its grains. Offline it takes those last seen.
func (h *hostRun) connect(ctx context.Context) (_ data.Target, err error) {
	if err := h.host.Check(); err != nil {
		return data.Target{}, err
	}
	if !h.job.Offline && h.conn == nil {
		h.conn = h.acquire(ctx, h.host)
	}
	var grains *data.Map
	if h.job.Offline {
		grains, err = h.lastSeenGrains()
	} else if h.conn.err == nil {
		grains = withReported(h.conn.grains(), h.reported)
	} else {
		err = h.conn.err
	}
	if err != nil {
		return data.Target{}, err
	}
	h.connected = true
	return h.host.Target(grains), nil
}

func (h *hostRun) disconnect() {
	if h.conn != nil {
		h.release(h.host, h.conn)
	}
}

// grainErr says whether a lazy grain could not be read, which makes all that was rendered suspect.
func (h *hostRun) grainErr() error {
	if err := h.missed.err(); err != nil {
		return err
	}
	if h.conn != nil && h.conn.session != nil && h.conn.askedForGrains() {
		return h.conn.session.Err()
	}
	return nil
}
