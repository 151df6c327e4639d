package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/site/config"
)

// environments is what the config says about every host's saltenv and pillarenv.
type environments struct {
	Saltenv     string `arg:"saltenv"`
	Pillarenv   string `arg:"pillarenv"`
	FromSaltenv bool   `arg:"pillarenv_from_saltenv"`
	Locked      bool   `arg:"lock_saltenv"`
}

// Host returns the host of an id, which need not be listed. If masterless, that
// is this machine: it has the config's grains, and the inventory's groups only.
func (inv *Inventory) Host(id string) *Host {
	host := &Host{ID: id}
	if i, listed := slices.BinarySearchFunc(inv.Hosts, id, func(h *Host, id string) int { return cmp.Compare(h.ID, id) }); listed {
		host = inv.Hosts[i]
	}
	if inv.config.Masterless {
		return &Host{ID: id, Groups: host.Groups, Sources: host.Sources, Fault: host.Fault, Grains: inv.config.Opts.Map("grains"), implied: host.implied}
	}
	return host
}

// Target returns a host as the config alone places it.
func (inv *Inventory) Target(host *Host, grains *data.Map) data.Target {
	t := data.Target{ID: host.ID, Groups: host.Groups, Grains: grains}
	t.Saltenv = cmp.Or(host.MinionOpts.Text("saltenv"), host.MinionOpts.Text("environment"), inv.envs.Saltenv)
	t.Pillarenv = cmp.Or(host.MinionOpts.Text("pillarenv"), inv.envs.Pillarenv)
	if inv.envs.FromSaltenv {
		t.Pillarenv = cmp.Or(t.Pillarenv, t.Saltenv)
	}
	return t
}

// ChooseSaltenv moves a target to another environment, as saltenv= does.
func (inv *Inventory) ChooseSaltenv(t *data.Target, saltenv string) error {
	if inv.envs.Locked && saltenv != t.Saltenv {
		return fmt.Errorf("lock_saltenv is set, so saltenv cannot be changed to %s", saltenv)
	}
	if t.Saltenv = saltenv; inv.envs.FromSaltenv {
		t.Pillarenv = saltenv
	}
	return nil
}

// Check returns why no pillar, top or state can be worked out for the host.
func (h *Host) Check() error {
	if h.Fault != nil {
		return h.Fault
	}
	if keys := config.Unsupported(h.MinionOpts); len(keys) > 0 {
		return fmt.Errorf("xssh does not support %s in minion_opts", strings.Join(keys, ", "))
	}
	return nil
}

// GrainOverlay returns the grains that the operator lays over the host's own.
func (h *Host) GrainOverlay() *data.Map {
	overlay := h.MinionOpts.Map("grains").Copy()
	overlay.Update(h.Grains)
	overlay.Set("id", h.ID)
	return overlay
}

// CompleteGrains adds to the host's own grains the operator's, and those that follow from its id.
func (h *Host) CompleteGrains(own *data.Map) {
	own.Update(data.Clone(h.GrainOverlay()))
	grains.Identify(own, h.ID)
}
