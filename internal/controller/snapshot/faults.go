package snapshot

import (
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/base/diag"
)

// AllFaults returns what would stop the host, and what would fail one of its states.
func (s *Snapshot) AllFaults() []error {
	if s == nil {
		return nil
	}
	errs := s.Faults[:len(s.Faults):len(s.Faults)]
	for i := range s.States {
		state := &s.States[i]
		for _, err := range state.Faults {
			errs = append(errs, diag.Errorf(state.Pos, "%q: %w", state.ID(), err))
		}
		for _, part := range state.Parts {
			if part.Err != nil && state.Faults == nil { // those have said that a source is missing
				errs = append(errs, diag.Errorf(state.Pos, "%q: %w", state.ID(), part.Err))
			}
		}
	}
	return errs
}

var incidental = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\S+:\d+: "|:\d+\b| \(did you mean .*`)
})

// Fault returns what stays the same of an error's message when the lines around the fault are edited.
func Fault(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return incidental().ReplaceAllString(first, "")
}
