package controller

import (
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/roster"
)

// Job is what the user asked for.
type Job struct {
	ID     string       // see NewJobID; a job without one is given one
	Target match.Target // unused when masterless
	// Hosts, if set, is what [Controller.Pick] has made of the target.
	Hosts    []*roster.Host
	Function string
	Args     arg.List
	// Command, if set, is a raw shell line to run in place of a function.
	Command string
	Sudo    bool   // Command runs through sudo, on the hosts whose settings ask for it
	Stdin   *Input // for Command, all of it on each host; may be nil
	// Stream, if set, gets the lines that the command prints, as they come. It is called from many goroutines.
	Stream func(Line)
	// Copy, if set, is done in place of a function.
	Copy    *Copy
	Offline bool
	// ChangedSince narrows the targets to those that differ from a commit. That and state.diff need LoadConfig.
	ChangedSince arg.Opt[string]
	LoadConfig   ConfigLoader
	Rollout      Rollout
	Shard        Shard
	Undo         Undo
	// SavePlan asks for Summary.Planned. Plan is a saved plan to hold the run to.
	SavePlan bool
	Plan     *planfile.Plan
	// Abort, once closed after the context has ended, also ends the states under way.
	Abort <-chan struct{}
	// LetFinish has only Abort end a function under way, as it does a state.
	LetFinish bool
	// LoginGrace is added to the time that each host has to connect and log in.
	LoginGrace time.Duration
}

// Status is a host's outcome in a word.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Changed     Status = "changed" // or would be, in a dry run
	Failed      Status = "failed"
	Unreachable Status = "unreachable"
	Skipped     Status = "skipped" // targeted, but the run stopped first
	NotTargeted Status = "not_targeted"
)

// Result is one targeted host's outcome.
type Result struct {
	ID     string
	Status Status
	// Value is what to print. Where the function gave nothing, it is made of Errors.
	Value    data.Value
	Errors   []string
	Warnings []string // of a check
	Dry      bool     // its changes were only predicted
	Duration time.Duration
}

// Failed reports whether the host counts against the exit status and --max-fail.
func (r Result) Failed() bool { return r.Status == Failed || r.Status == Unreachable }

// Observer follows a run. Its methods are called from many goroutines.
type Observer interface {
	// Start is called once, when the job has been checked. An error stops it before any host is touched.
	Start(targets int) error
	// Step says what a host is busy with.
	Step(id, what string)
	// State passes on a state that starts or finishes.
	State(id string, event outcome.Event)
	// Done is called once for every targeted host.
	Done(Result)
}

// Summary is what is known of a job as a whole.
type Summary struct {
	ID      string
	Targets []*roster.Host            // in id order
	Dry     bool                      // states were only predicted, on every host
	Planned map[string]*planfile.Host // see Job.SavePlan
}
