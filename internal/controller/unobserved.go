package controller

import (
	"github.com/xssh/xssh/internal/salt/outcome"
)

// unobserved is the [Observer] that shows nothing.
type unobserved struct{}

func (unobserved) Start(int) error             { return nil }
func (unobserved) Step(_, _ string)            {}
func (unobserved) State(string, outcome.Event) {}
func (unobserved) Done(Result)                 {}

// unobserved returns a run for work that is no job of the user's, such as finding the hosts of a target.
func (c *Controller) unobserved(offline bool) *jobRun {
	return &jobRun{Controller: c, job: Job{Offline: offline}, observer: unobserved{}}
}
