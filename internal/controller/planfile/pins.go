package planfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/state"
)

// Pins is the digests of what a host's plan rests on.
type Pins struct {
	Address string
	Modules string // the tree's own, such as salt://_states
	Pillar  string // counts only for the states that need it whole
	States  []*State
	// Fetched is the files that the host asked for, and no state names.
	Fetched Files
	// Forecasts has the digest of each state's prediction. It is the host that compares these.
	Forecasts map[string]string
}

// State pins the chunks that share an id and a function.
type State struct {
	Key         string
	Label       string // with secrets hidden
	Declaration string
	Files       Files    `json:",omitempty"`
	NeedsPillar bool     `json:",omitempty"`
	Pos         diag.Pos `json:"-"`
}

// IDs returns the plan's hosts, sorted.
func (p *Plan) IDs() []string { return slices.Sorted(maps.Keys(p.Hosts)) }

// Digest returns the digest of some values.
func Digest(values ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(data.Repr(data.NewList(values...)))))
}

// KeyOf returns the key of the [State] that a chunk belongs to.
func KeyOf(chunk state.Chunk) string { return Digest(chunk.Low.Get("__id__"), chunk.Function()) }

// Add pins one more chunk. The order of its arguments does not count, nor its order number, which every new state shifts.
func (s *State) Add(chunk state.Chunk, files Files) {
	var arguments []string
	for key, value := range chunk.Low.All() {
		if key != "order" && key != "name_order" {
			arguments = append(arguments, Digest(key, value))
		}
	}
	slices.Sort(arguments)
	s.Declaration = Digest(s.Declaration, arguments)
	if s.Files == nil {
		s.Files = Files{}
	}
	maps.Copy(s.Files, files)
}

// Compare returns an error for each state that has not been compiled as it was planned.
func (planned *Pins) Compare(now *Pins) error {
	var errs []error
	differs := func(s *State, format string, args ...any) {
		errs = append(errs, diag.Errorf(s.Pos, "%s %s", s.Label, fmt.Sprintf(format, args...)))
	}
	left := map[string]*State{}
	for _, s := range planned.States {
		left[s.Key] = s
	}
	for _, s := range now.States {
		was := left[s.Key]
		delete(left, s.Key)
		switch {
		case was == nil:
			differs(s, "is not in the plan")
		case was.Declaration != s.Declaration:
			differs(s, "has other arguments than were planned")
		case !maps.Equal(was.Files, s.Files):
			differs(s, "has another source than was planned: %s", strings.Join(was.Files.differing(s.Files), ", "))
		case was.NeedsPillar && planned.Pillar != now.Pillar:
			differs(s, "may read any of the pillar or its stored secrets, and some have changed")
		}
	}
	for _, s := range planned.States {
		if left[s.Key] != nil {
			differs(s, "was planned, and is gone")
		}
	}
	for i := 0; errs == nil && i < len(now.States); i++ {
		if was, s := planned.States[i], now.States[i]; was.Key != s.Key {
			differs(s, "now comes before %s", was.Label)
		}
	}
	if planned.Modules != now.Modules {
		errs = append(errs, errors.New("the tree's own modules, such as those in salt://_states, have changed"))
	}
	return errors.Join(errs...)
}
