package controller

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/engine"
)

// missedGrains is the grains that an offline run has read, and that only the host knows.
type missedGrains struct {
	mu    sync.Mutex
	names map[string]bool
}

func (m *missedGrains) add(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.names == nil {
		m.names = map[string]bool{}
	}
	m.names[name] = true
}

func (m *missedGrains) err() error {
	const mostNamed = 5 // grains.items reads them all
	m.mu.Lock()
	defer m.mu.Unlock()
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(m.names))[:min(len(m.names), mostNamed)] {
		errs = append(errs, engine.UnknownGrain(name))
	}
	return errors.Join(errs...)
}

// take is err for a caller that reports the grains itself, so that they no longer fail the host.
func (m *missedGrains) take() error {
	err := m.err()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.names = nil
	return err
}

// lastSeenGrains returns the grains of an offline run. Reading one whose value is unknown fails the host.
func (h *hostRun) lastSeenGrains() (*data.Map, error) {
	seen, err := h.seen.Load(h.host.ID)
	h.neverSeen = seen.Never()
	for _, name := range seen.Unread {
		seen.Grains.SetLazy(name, func() data.Value {
			h.missed.add(name)
			return nil
		})
	}
	return seen.Grains, err
}
