package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	hostgrains "github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/site/config"
)

// Host is one host of a [Roster]. Changing its fields does not change what its methods return.
type Host struct {
	ID      string
	Groups  []string // sorted
	Sources []string // the inventory sources and rosters that list it, the weakest first
	// Err is set if a source failed for this host alone, as for a reclass node with a
	// missing class. Its groups may then be incomplete, and it cannot be reached.
	Err error

	roster *Roster
	fields *hostFields
}

// newHost gives a masterless host, which is this machine, the config's grains and only the inventory's groups.
func (r *Roster) newHost(f *hostFields) *Host {
	if cfg := r.site.Config; cfg.Masterless {
		f = &hostFields{ID: f.ID, Groups: f.Groups, Sources: f.Sources, Err: f.Err, Grains: cfg.Opts.Map("grains"), implied: f.implied}
	}
	return &Host{ID: f.ID, Groups: slices.Clone(f.Groups), Sources: slices.Clone(f.Sources), Err: f.Err, roster: r, fields: f}
}

// Check returns why no pillar, top or state can be worked out for the host: Err, or a setting in minion_opts that xssh lacks.
func (h *Host) Check() error {
	if h.fields.Err != nil {
		return h.fields.Err
	}
	if keys := config.Unsupported(h.fields.MinionOpts); len(keys) > 0 {
		return fmt.Errorf("xssh does not support %s in minion_opts", strings.Join(keys, ", "))
	}
	return nil
}

// Target returns the host as its top and its pillar see it. grains are the host's own, as
// from [thin.Session.Grains], and may be nil; the roster's are laid over a copy of them.
func (h *Host) Target(grains *data.Map) data.Target {
	t := data.Target{ID: h.fields.ID, Groups: slices.Clone(h.fields.Groups), Grains: data.Clone(grains.Copy())}
	t.Grains.Update(h.Grains())
	hostgrains.Identify(t.Grains, t.ID)
	t.Saltenv, t.Pillarenv = h.roster.site.Environments(h.fields.MinionOpts)
	return t
}

// Grains returns a copy of the grains that the roster and the config lay over the host's own. The id is among them.
func (h *Host) Grains() *data.Map { return data.Clone(h.grainOverlay()) }

func (h *Host) grainOverlay() *data.Map {
	overlay := h.fields.MinionOpts.Map("grains").Copy()
	overlay.Update(h.fields.Grains)
	overlay.Set("id", h.fields.ID)
	return overlay
}

// MinionOpts returns a copy of the host's minion_opts, over the config's ssh_minion_opts.
func (h *Host) MinionOpts() *data.Map { return data.Clone(h.fields.MinionOpts.Copy()) }

// MineFunctions returns a copy of the mine_functions in the host's roster entry.
func (h *Host) MineFunctions() *data.Map { return data.Clone(h.fields.MineFunctions.Copy()) }
