// Package roster says who the hosts are, and how to reach them. It joins Salt's
// rosters with the sources of ext_inventory, as the xssh command does.
//
// Start with [Open]. Each [Host] then gives what the other packages take:
// [Host.SSH] for sshrun, [Host.Runner] for thin, and [Host.Target] for pillar and tops.
package roster

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/reach"
	"github.com/xssh/xssh/internal/standalone"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// Roster is all hosts and groups. It is safe for concurrent use.
type Roster struct {
	// Hosts is sorted by id.
	Hosts []*Host
	// Groups holds the sorted ids of each group of the rosters and the inventory.
	// The config's nodegroups are expressions, and are not in it.
	Groups map[string][]string

	directory *standalone.Directory
	reach     *reach.Settings
}

// Host is one host of a [Roster]. Changing its fields does not change what its methods return.
type Host struct {
	ID      string
	Groups  []string // sorted
	Sources []string // the inventory sources and rosters that list it, the weakest first
	// Err is set if a source failed for this host alone, as for a reclass node with a
	// missing class. Its groups may then be incomplete, and it cannot be reached.
	Err error

	roster *Roster
	listed *inventory.Host
}

// Open reads the Salt config in a folder, such as /etc/salt, as xssh -c does; or as
// xssh --local does, if the folder has a minion config and no master config.
//
// It reads no Saltfile. Relative paths in the config count from the working folder,
// and warnings go to the default logger of [log/slog].
func Open(ctx context.Context, configDir string) (*Roster, error) {
	directory, err := standalone.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	settings, err := reach.New(directory.Site)
	if err := errors.Join(err, directory.Site.Close()); err != nil {
		return nil, err
	}
	r := &Roster{Groups: directory.Inventory.Groups, directory: directory, reach: settings}
	for _, h := range directory.Inventory.Hosts {
		r.Hosts = append(r.Hosts, &Host{
			ID: h.ID, Groups: slices.Clone(h.Groups), Sources: h.Sources, Err: h.Fault,
			roster: r, listed: directory.Inventory.Host(h.ID),
		})
	}
	return r, nil
}

// NewDialer returns a dialer that follows the config's ssh_config_file. The caller closes it.
func (r *Roster) NewDialer() *sshrun.Dialer { return reach.NewDialer(r.directory.Site) }

// SSH returns what [sshrun.Dialer.Dial] needs: the host's roster fields over the
// config's defaults. It fails if Err is set, or if the config is a minion's.
func (h *Host) SSH() (sshrun.Host, error) {
	if h.listed.Fault != nil {
		return sshrun.Host{}, h.listed.Fault
	}
	if h.roster.directory.Site.Config.Masterless {
		return sshrun.Host{}, errors.New("a minion config does not say how to reach hosts: add a master config, which may be empty")
	}
	return h.roster.reach.SSH(h.listed), nil
}

// Runner returns what [thin.Start] needs, such as sudo and thin_dir.
// It fails if Err is set, or if the host's ssh_pre_flight script cannot be read.
func (h *Host) Runner() (thin.Options, error) {
	if h.listed.Fault != nil {
		return thin.Options{}, h.listed.Fault
	}
	return h.roster.reach.Runner(h.listed)
}

// Target returns the host as its top and its pillar see it. grains are the host's own, as
// from [thin.Session.Grains], and may be nil; the roster's are laid over a copy of them.
func (h *Host) Target(grains *data.Map) data.Target {
	return h.roster.directory.Target(h.listed, grains)
}
