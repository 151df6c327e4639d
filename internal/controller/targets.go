package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/site/config"
)

// Target picks hosts. Kind is a matcher, such as glob or compound.
type Target struct {
	Kind, Expression string
}

func (r *Run) selectTargets(ctx context.Context) ([]*inventory.Host, error) {
	target := r.job.Target
	hosts, err := r.matching(target)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 && target.Kind == "glob" && !glob.IsPattern(target.Expression) {
		if hosts, err = r.byAddress(ctx, target.Expression); err != nil {
			return nil, err
		}
	}
	if len(hosts) == 0 {
		return nil, r.nothingMatched(target)
	}
	if target.Kind == "list" {
		r.warnOfUnknownIDs(target.Expression, hosts)
	}
	return slices.DeleteFunc(hosts, func(host *inventory.Host) bool { return !r.job.Shard.holds(host.ID) }), nil
}

// matching applies a target to what the roster says of each host.
func (r *Run) matching(target Target) ([]*inventory.Host, error) {
	if needsPillar(target) {
		return nil, fmt.Errorf("cannot pick hosts by pillar (%s): pillar depends on grains, which are known only after connecting; use a group or roster grains", target.Expression)
	}
	opts := r.site.Config.Opts
	var listed arg.Words
	value, isListed := opts.Map("ssh_list_nodegroups").Lookup(target.Expression)
	if isListed = isListed && target.Kind == "nodegroup"; isListed {
		if err := listed.Decode(value); err != nil {
			return nil, diag.Errorf(r.site.Config.Pos("ssh_list_nodegroups"), "the group %q %w", target.Expression, err)
		}
	}
	invalid := match.Validate(target.Kind, target.Expression, opts)
	if invalid != nil && !isListed {
		return nil, invalid
	}
	var hosts []*inventory.Host
	for _, host := range r.Inventory.Hosts {
		picked := slices.Contains(listed, host.ID)
		if !picked && invalid == nil {
			subject := match.Subject{Target: unvisited(host), Opts: opts, GroupsUnknown: host.Partial, GrainsUnknown: host.Partial}
			matched, err := match.Matches(target.Kind, target.Expression, subject)
			// A broken host that may be meant is picked, and so fails, rather than left out unseen.
			if picked = matched || errors.Is(err, match.ErrUndecided); err != nil && !picked {
				return nil, err
			}
		}
		if picked {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

func needsPillar(target Target) bool {
	isPillarWord := func(word string) bool {
		engine, _, found := strings.Cut(word, "@")
		return found && len(engine) <= 2 && strings.IndexAny(engine, "IJ") == 0
	}
	return strings.Contains(target.Kind, "pillar") ||
		target.Kind == "compound" && slices.ContainsFunc(strings.Fields(target.Expression), isPillarWord)
}

// unvisited returns what is known of a host before connecting.
func unvisited(host *inventory.Host) data.Target {
	known := new(data.Map)
	if address, err := netip.ParseAddr(host.Address); err == nil && address.Is4() {
		known.Set("ipv4", data.NewList(host.Address))
	} else if err == nil {
		known.Set("ipv6", data.NewList(host.Address))
	}
	known.Update(host.GrainOverlay())
	return data.Target{ID: host.ID, Groups: host.Groups, Grains: known}
}

// byAddress finds the host for a [user@]name that is no roster id.
func (r *Run) byAddress(ctx context.Context, target string) ([]*inventory.Host, error) {
	sameAddress := slices.DeleteFunc(slices.Clone(r.Inventory.Hosts), func(host *inventory.Host) bool { return host.Address != target })
	if len(sameAddress) > 1 {
		return nil, fmt.Errorf("%s is the address of several hosts, such as %s and %s: name one by its id", target, sameAddress[0].ID, sameAddress[1].ID)
	}
	if len(sameAddress) == 1 || r.job.Offline || !resolves(ctx, target[strings.LastIndex(target, "@")+1:]) {
		return sameAddress, nil
	}
	var err error
	if r.adhoc, err = inventory.Adhoc(r.site, target); err != nil {
		return nil, err
	}
	if i := slices.Index(r.ids(), r.adhoc.ID); i >= 0 {
		return nil, fmt.Errorf("%s is in the roster, which sets its user: target it as %[1]s", r.adhoc.ID)
	}
	return []*inventory.Host{r.adhoc}, nil
}

func resolves(ctx context.Context, name string) bool {
	// A resolver would take a mistyped numeric id, such as 703, for an address.
	if strings.Trim(name, "0123456789") == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := net.DefaultResolver.LookupHost(ctx, strings.Trim(name, "[]"))
	return err == nil
}

func (r *Run) nothingMatched(target Target) error {
	hint := diag.Suggest(target.Expression, r.ids())
	switch {
	case len(r.Inventory.Hosts) == 0:
		hint = fmt.Sprintf(": the roster %s has no hosts", r.site.Config.Opts.Text("roster_file"))
		if _, err := os.Stat("roster"); err == nil && r.site.Config.Dir == config.DefaultDir {
			hint += "; for the one in this folder, add -c ."
		}
	case target.Kind == "glob" && strings.Contains(target.Expression, ","):
		hint = ": for a list of ids, add -L"
	case target.Kind == "glob" && match.Validate("nodegroup", target.Expression, r.site.Config.Opts) == nil:
		hint = ": for the group of that name, add -N"
	case strings.HasPrefix(target.Kind, "grain"):
		hint = ": hosts are picked by the grains written in the roster"
	}
	return fmt.Errorf("no host matches '%s'%s", target.Expression, hint)
}

func (r *Run) warnOfUnknownIDs(list string, found []*inventory.Host) {
	known := map[string]bool{"": true}
	for _, host := range found {
		known[host.ID] = true
	}
	for id := range strings.SplitSeq(list, ",") {
		if id = strings.TrimSpace(id); !known[id] {
			r.site.Log.Warn(fmt.Sprintf("%s is in the list but not in the roster%s", id, diag.Suggest(id, r.ids())))
		}
	}
}

func (r *Run) ids() []string {
	ids := make([]string, len(r.Inventory.Hosts))
	for i, host := range r.Inventory.Hosts {
		ids[i] = host.ID
	}
	return ids
}

// self returns this machine, as the only target of a masterless run.
func (r *Run) self() ([]*inventory.Host, error) {
	id, err := r.ownID()
	if err != nil {
		return nil, err
	}
	return []*inventory.Host{r.Inventory.Host(id)}, nil
}

func (r *Run) ownID() (string, error) {
	if id := r.site.Config.Opts.Text("id"); id != "" {
		return id, nil
	}
	if saved, err := os.ReadFile(filepath.Join(r.site.Config.Dir, "minion_id")); err == nil && len(strings.Fields(string(saved))) > 0 {
		return strings.Fields(string(saved))[0], nil
	}
	facts, err := grains.Collect(r.localGrainsFile())
	if err != nil {
		return "", err
	}
	if id := facts.Text("fqdn"); id != "" {
		return id, nil
	}
	return "", errors.New("this machine has no name: give its id with --id")
}

func (r *Run) localGrainsFile() string {
	return filepath.Join(r.site.Config.Opts.Text("config_dir"), "grains")
}

// GroupsOf returns a host's groups, with the nodegroups that pick it by what the roster says.
func (r *Run) GroupsOf(host *inventory.Host) ([]string, error) {
	opts := r.site.Config.Opts
	groups := host.ListedGroups()
	for key := range opts.Map("nodegroups").All() {
		name := data.Str(key)
		in, err := match.Matches("nodegroup", name, match.Subject{Target: unvisited(host), Opts: opts})
		if err != nil {
			return groups, err
		}
		if in {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups), nil
}
