package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("host.present", Present{}, state.Undoable)
	state.Register("host.absent", Absent{}, state.Undoable)
	state.Register("host.only", Only{}, state.Undoable)
}

// edit plans a change to the hosts file. The function returns the new text, and notes what to report.
func edit(env *module.Env, p *state.Plan, change func(text string, changes *data.Map) string) (*state.Plan, error) {
	before, err := reread(file(env))
	if err != nil {
		return nil, err
	}
	changes := new(data.Map)
	p.WriteFile(file(env), before, change(before, changes), atomicfile.Options{}).ReportsAll(changes)
	return p, nil
}

// Present gives addresses a name in the hosts file.
type Present struct {
	Name      string   `arg:"name,required"` // The name.
	Addresses []string `arg:"ip,required"`   // One address, or several.
	Comment   string   `arg:"comment"`       // A comment at the end of their lines.
	Clean     bool     `arg:"clean"`         // Take the name from all other addresses.
}

// Precheck implements [state.Prechecker].
func (s Present) Precheck() error {
	if strings.TrimSpace(s.Name) == "" {
		return errors.New("the name is empty")
	}
	for _, address := range s.Addresses {
		if err := (Entry{Address: address, Names: []string{s.Name}, Comment: strings.TrimSpace(s.Comment)}).Check(); err != nil {
			return err
		}
	}
	return nil
}

// Edits implements [state.Editor].
func (Present) Edits(env *module.Env) []string { return []string{file(env)} }

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	s.Comment = strings.TrimSpace(s.Comment)
	p := new(state.Plan)
	return edit(env, p, func(text string, changes *data.Map) string {
		note := func(kind, address, what string) {
			if !changes.Has(kind) {
				changes.Set(kind, new(data.Map))
			}
			changes.Map(kind).Set(address, []string{what})
		}
		for _, address := range s.Addresses {
			entry := find(text, address)
			if !entry.Has(s.Name) {
				entry.Names = append(entry.Names, s.Name)
				text = with(text, entry)
				note("added", address, s.Name)
			}
			if s.Comment != "" && s.Comment != entry.Comment {
				entry.Comment = s.Comment
				text = with(text, entry)
				note("comment_added", address, s.Comment)
			}
		}
		for _, other := range tableOf(text).byName[strings.Fields(s.Name)[0]] {
			switch {
			case !other.Has(s.Name) || slices.Contains(s.Addresses, other.Address):
			case s.Clean:
				text = without(text, other.Address, s.Name)
				note("removed", other.Address, s.Name)
			default:
				p.Warnings = append(p.Warnings, fmt.Sprintf("%s also names %s: add that to ip, or set clean to remove it", s.Name, other.Address))
			}
		}
		return text
	})
}

// Absent takes a name from addresses in the hosts file.
type Absent struct {
	Name      string   `arg:"name,required"` // The name.
	Addresses []string `arg:"ip,required"`   // One address, or several.
}

// Edits implements [state.Editor].
func (Absent) Edits(env *module.Env) []string { return []string{file(env)} }

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return edit(env, new(state.Plan), func(text string, changes *data.Map) string {
		for _, address := range s.Addresses {
			text = without(text, address, s.Name)
		}
		changes.Set("host", s.Name)
		return text
	})
}

// Only gives an address the listed names and no others.
type Only struct {
	Address string   `arg:"name,required"`      // The address.
	Names   []string `arg:"hostnames,required"` // All its names, in order; with none, its line goes.
}

func (s Only) entry() Entry {
	return Entry{Address: s.Address, Names: strings.Fields(strings.Join(s.Names, " "))}
}

// Precheck implements [state.Prechecker].
func (s Only) Precheck() error { return s.entry().Check() }

// Edits implements [state.Editor].
func (Only) Edits(env *module.Env) []string { return []string{file(env)} }

// Plan implements [state.State].
func (s Only) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	entry := s.entry()
	return edit(env, new(state.Plan), func(text string, changes *data.Map) string {
		old := find(text, s.Address).Names
		if slices.Equal(old, entry.Names) {
			return text
		}
		changes.Set(s.Address, data.NewMap("old", strings.Join(old, " "), "new", strings.Join(entry.Names, " ")))
		return withOnly(text, entry)
	})
}
