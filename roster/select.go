package roster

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
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/site/config"
)

// matching applies a target to what the roster says of each host.
func (r *Roster) matching(target match.Target) ([]*Host, error) {
	if target.NeedsPillar() {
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
	var hosts []*Host
	for _, host := range r.Hosts {
		picked := slices.Contains(listed, host.ID)
		if !picked && invalid == nil {
			subject := match.Subject{Target: host.beforeConnecting(), Opts: opts, GroupsUnknown: host.fields.Partial, GrainsUnknown: host.fields.Partial}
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

// beforeConnecting returns what the roster alone says of the host.
func (h *Host) beforeConnecting() data.Target {
	known := new(data.Map)
	if address, err := netip.ParseAddr(h.fields.Address); err == nil && address.Is4() {
		known.Set("ipv4", data.NewList(h.fields.Address))
	} else if err == nil {
		known.Set("ipv6", data.NewList(h.fields.Address))
	}
	known.Update(h.grainOverlay())
	return data.Target{ID: h.fields.ID, Groups: h.fields.Groups, Grains: known}
}

// byAddress finds the host for a [user@]name that is no roster id.
func (r *Roster) byAddress(ctx context.Context, target string, offline bool) ([]*Host, error) {
	sameAddress := slices.DeleteFunc(slices.Clone(r.Hosts), func(host *Host) bool { return host.fields.Address != target })
	if len(sameAddress) > 1 {
		return nil, fmt.Errorf("%s is the address of several hosts, such as %s and %s: name one by its id", target, sameAddress[0].ID, sameAddress[1].ID)
	}
	if len(sameAddress) == 1 || offline || !resolves(ctx, target[strings.LastIndex(target, "@")+1:]) {
		return sameAddress, nil
	}
	adhoc, err := adhocHost(ctx, r.site, target)
	if err != nil {
		return nil, err
	}
	if r.listed[adhoc.ID] != nil {
		return nil, fmt.Errorf("%s is in the roster, which sets its user: target it as %[1]s", adhoc.ID)
	}
	return []*Host{r.newHost(adhoc)}, nil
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

func (r *Roster) nothingMatched(target match.Target) error {
	hint := diag.Suggest(target.Expression, r.ids())
	switch {
	case len(r.Hosts) == 0:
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

// unlisted returns a host that cannot be reached for each id that the target names, and no roster does.
func (r *Roster) unlisted(target match.Target, questions []match.Question) (hosts []*Host) {
	seen := map[string]bool{"": true}
	for _, q := range questions {
		for _, id := range q.IDs {
			if q.Negated || seen[id] || r.listed[id] != nil {
				continue
			}
			seen[id] = true
			subject := match.Subject{Target: data.Target{ID: id}, Opts: r.site.Config.Opts, GroupsUnknown: true, GrainsUnknown: true}
			if matched, err := match.Matches(target.Kind, target.Expression, subject); matched || err != nil {
				err = fmt.Errorf("%s is in the list but not in the roster%s", id, diag.Suggest(id, r.ids()))
				hosts = append(hosts, r.newHost(&hostFields{ID: id, Err: err}))
			}
		}
	}
	return hosts
}

// checkExclusions refuses a "not" that can spare no host, as it is on a grain that only the hosts themselves know.
func (r *Roster) checkExclusions(questions []match.Question) error {
	for _, q := range questions {
		if !q.Negated || q.Grain == nil {
			continue
		}
		var known []string
		if !slices.ContainsFunc(r.Hosts, func(host *Host) bool {
			grains := host.beforeConnecting().Grains
			for _, key := range grains.Keys() {
				known = append(known, data.Str(key))
			}
			return hasGrain(grains, q.Grain)
		}) {
			return fmt.Errorf(`no roster entry has the grain %q%s, so "not" would leave out no host: hosts are picked by the grains written in the roster`,
				strings.Join(q.Grain, ":"), diag.Suggest(q.Grain[0], known))
		}
	}
	return nil
}

// hasGrain follows a path for as long as it leads through maps.
func hasGrain(value data.Value, path []string) bool {
	grains, isMap := value.(*data.Map)
	if !isMap || len(path) == 0 {
		return true
	}
	for key, inner := range grains.All() {
		if (path[0] == "*" || path[0] == data.Str(key)) && hasGrain(inner, path[1:]) {
			return true
		}
	}
	return false
}

func (r *Roster) ids() []string {
	ids := make([]string, len(r.Hosts))
	for i, host := range r.Hosts {
		ids[i] = host.ID
	}
	return ids
}

func (r *Roster) ownID() (string, error) {
	if id := r.site.Config.Opts.Text("id"); id != "" {
		return id, nil
	}
	if saved, err := textenc.ReadFile(filepath.Join(r.site.Config.Dir, "minion_id")); err == nil && len(strings.Fields(saved)) > 0 {
		return strings.Fields(saved)[0], nil
	}
	facts, err := grains.Collect(grains.FileOf(r.site.Config.Opts))
	if err != nil {
		return "", err
	}
	if id := facts.Text("fqdn"); id != "" {
		return id, nil
	}
	return "", errors.New("this machine has no name: give its id with --id")
}
