// Package roster says who the hosts are, and how to reach them. It joins Salt's
// rosters with the sources of ext_inventory, as the xssh command does.
//
// Start with [Open]. Each [Host] then gives what the other packages take:
// [Host.SSH] for sshrun, [Host.Runner] for thin, and [Host.Target] for pillar and tops.
package roster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site"
)

// Roster is all hosts and groups. It is safe for concurrent use.
type Roster struct {
	// Hosts is sorted by id.
	Hosts []*Host
	// Groups holds the sorted ids of each group of the rosters and the inventory.
	// The config's nodegroups are expressions, and are not in it.
	Groups map[string][]string

	site   *site.Site
	reach  reachSettings
	listed map[string]*Host // as Hosts was, before the caller had it
}

// Open reads the Salt config in a folder, such as /etc/salt, as xssh -c does; or as
// xssh --local does, if the folder has a minion config and no master config.
//
// It reads no Saltfile. Relative paths in the config count from the working folder,
// and warnings go to the default logger of [log/slog].
func Open(ctx context.Context, configDir string) (*Roster, error) {
	s, err := site.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	r, _, err := Read(ctx, s)
	if err := errors.Join(err, s.Close()); err != nil {
		return nil, err
	}
	return r, nil
}

// read reads ext_inventory and the rosters; if masterless, only the rosters' groups.
func (r *Roster) read(ctx context.Context, s *site.Site) error {
	b, err := newBuilder(s)
	if err != nil {
		return err
	}
	forMatchers := new(data.Map)
	listings, err := readInventories(ctx, s)
	if s.Config.Masterless {
		groups, rosterErr := rosterGroups(ctx, s)
		if listings = append(listings, groups...); rosterErr != nil {
			forMatchers.Set("inventory_fault", "the roster's groups are unknown: "+rosterErr.Error())
		}
	} else {
		rosters, rosterErr := readRosters(ctx, s)
		listings, err = append(listings, rosters...), errors.Join(err, rosterErr)
	}
	if err != nil {
		return err
	}
	r.site = s
	if err := errors.Join(b.join(ctx, listings, r), s.Config.Decode(&r.reach)); err != nil {
		return err
	}
	for _, host := range r.Hosts {
		r.listed[host.ID] = host
	}
	names := new(data.Map)
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		names.Set(name, true)
	}
	forMatchers.Set("inventory_groups", names)
	r.site = r.withholding(s).WithOpts(forMatchers)
	return nil
}

// host returns the host of an id, which need not be listed.
func (r *Roster) host(id string) *Host {
	if host := r.listed[id]; host != nil {
		return host
	}
	return r.newHost(&hostFields{ID: id})
}

// Complete returns a target with the groups, grains and environments that the roster and the config give
// its id, which need not be listed. Environments that it names count as saltenv= and pillarenv= do.
func (r *Roster) Complete(given data.Target) (data.Target, error) {
	if given.ID == "" {
		return given, errors.New("the target has no id")
	}
	host := r.host(given.ID)
	if err := host.Check(); err != nil {
		return given, err
	}
	target := host.Target(given.Grains)
	target.Groups = slices.Compact(slices.Sorted(slices.Values(append(target.Groups, given.Groups...))))
	if err := r.site.CheckEnvironments(given.Saltenv, given.Pillarenv); err != nil {
		return given, err
	}
	if given.Saltenv != "" {
		if err := r.site.ChooseSaltenv(&target, given.Saltenv); err != nil {
			return given, err
		}
	}
	target.Pillarenv = cmp.Or(given.Pillarenv, target.Pillarenv)
	return target, nil
}
