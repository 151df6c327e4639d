// Package controller runs one job on the hosts that it targets: it connects,
// compiles pillar, tops and states for each, and gathers the results.
package controller

import (
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Job is what the user asked for.
type Job struct {
	Target   Target // unused when masterless
	Function string
	Args     arg.List
	// Command, if set, is a raw shell line to run in place of a function.
	Command string
	Offline bool
	Rollout Rollout
	Shard   Shard
}

// Result is one targeted host's outcome.
type Result struct {
	ID     string
	Status report.Status
	// Value is what to print. Where the function gave nothing, it is made of Errors.
	Value    data.Value
	Errors   []string
	Duration time.Duration
}

// Failed reports whether the host counts against the exit status and --max-fail.
func (r Result) Failed() bool { return r.Status == report.Failed || r.Status == report.Unreachable }

// Observer follows a run. Its methods are called from many goroutines.
type Observer interface {
	// Step says what a host is busy with.
	Step(id, what string)
	// State passes on a state that starts or finishes.
	State(id string, event outcome.Event)
	// Done is called once for every targeted host.
	Done(Result)
}
