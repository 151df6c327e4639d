package saltrun

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Step is what came of one state of an orchestration, or of one job of another function. Its secrets are hidden.
type Step struct {
	ID       string // after those of the steps that it is inside: "release > drain"
	Function string
	Name     string
	Status   controller.Status
	Pending  bool // its own result is only a prediction
	Comment  string
	Changes  data.Value // what it changed on the controller
	Duration time.Duration
	Hosts    []controller.Result // in id order
}

// Dry reports whether all that the step has to show was only predicted.
func (s Step) Dry() bool {
	dry := s.Pending
	for _, host := range s.Hosts {
		if host.Status == controller.Changed && !host.Dry {
			return false
		}
		dry = dry || host.Dry
	}
	return dry
}

// StepID returns the id under which the journal keeps a step of this call.
func (e *Env) StepID(id string) string { return strings.Join(append(slices.Clip(e.Within), id), " > ") }

// Observer follows the steps as they run. Its methods are called from many goroutines.
type Observer interface {
	// Expect says that so many more steps are to come.
	Expect(steps int)
	// Begin says that a step has started, and again once it knows its hosts.
	Begin(step string, hosts []string)
	// Busy says what a host is doing for a step.
	Busy(step, host, what string)
	// State passes on a state that starts or finishes, on a host or on the controller.
	State(host string, event outcome.Event)
	// HostDone is called when a host has finished its part of a step.
	HostDone(step string, result controller.Result)
	// End is called once for each step that was expected.
	End(Step)
}

// Journal keeps the steps of one command, and tells an observer of them.
type Journal struct {
	Observer

	mu    sync.Mutex
	steps []Step
	place map[[3]string]int
	dry   bool
}

// End keeps a step. One that is tried again, inside a step with retry, replaces its earlier outcome.
func (j *Journal) End(step Step) {
	j.mu.Lock()
	key := [3]string{step.ID, step.Function, step.Name}
	if i, again := j.place[key]; again {
		j.steps[i] = step
	} else {
		if j.place == nil {
			j.place = map[[3]string]int{}
		}
		j.place[key], j.steps = len(j.steps), append(j.steps, step)
	}
	j.mu.Unlock()
	j.Observer.End(step)
}

// Steps returns the steps in the order in which they ended.
func (j *Journal) Steps() []Step {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.steps)
}

// MarkDry says that the command as a whole only predicts.
func (j *Journal) MarkDry() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.dry = true
}

// Dry reports whether [Journal.MarkDry] was called.
func (j *Journal) Dry() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.dry
}
