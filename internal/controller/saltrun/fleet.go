package saltrun

import (
	"context"
	"sync"

	"github.com/xssh/xssh/internal/controller"
)

// Fleet is the way to the hosts. It reads the roster only once a function needs it, and keeps the connections until it is closed.
type Fleet struct {
	// Open returns the first controller.
	Open func(context.Context) (*controller.Controller, error)

	mu       sync.Mutex
	current  *controller.Controller
	outdated bool
}

// Controller returns the controller for the next job.
func (f *Fleet) Controller(ctx context.Context) (*controller.Controller, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	open := f.Open
	if f.current != nil {
		if !f.outdated {
			return f.current, nil
		}
		open = f.current.Reread
	}
	c, err := open(ctx)
	if err != nil {
		return nil, UsageError{err}
	}
	f.current, f.outdated = c, false
	return c, nil
}

// Opened returns the latest controller, or nil if no function has needed one.
func (f *Fleet) Opened() *controller.Controller {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current
}

// Outdate says that something has changed this machine, so that the next job must read the roster and the trees again.
func (f *Fleet) Outdate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outdated = true
}

// Close ends the connections.
func (f *Fleet) Close() error {
	if c := f.Opened(); c != nil {
		return c.Close()
	}
	return nil
}
