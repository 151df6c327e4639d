package roster

import (
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/sshrun"
)

// This file is for xssh's controller. It takes internal types, and is outside the promise of compatibility.

// Read reads the roster of a site. It also returns a copy of the site whose options name the groups,
// for matchers. It is for xssh's own use.
func Read(ctx context.Context, s *site.Site) (*Roster, *site.Site, error) {
	r := &Roster{Groups: map[string][]string{}, listed: map[string]*Host{}}
	if err := r.read(ctx, s); err != nil {
		return nil, nil, err
	}
	return r, r.site, nil
}

// Login is [Host.SSH] with a context for the stores that it may read. It is for xssh's own use.
func Login(ctx context.Context, h *Host) (sshrun.Host, error) { return h.login(ctx) }

// Match returns the listed hosts that a target picks by what the roster says of them. It is for xssh's own use.
func Match(r *Roster, target match.Target) ([]*Host, error) { return r.matching(target) }

// Select returns the hosts of a job: this machine if masterless, and otherwise those that the target matches
// or, unless offline, the one whose address it is. Finding none is an error. An id that the target lists and
// no roster does is among them, with an Err and no Sources. It is for xssh's own use.
func Select(ctx context.Context, r *Roster, target match.Target, offline bool) ([]*Host, error) {
	if r.site.Config.Masterless {
		id, err := r.ownID()
		return []*Host{r.host(id)}, err
	}
	hosts, err := r.matching(target)
	questions := match.Questions(target.Kind, target.Expression, r.site.Config.Opts)
	if err == nil {
		err = r.checkExclusions(questions)
	}
	if err == nil && len(hosts) == 0 && target.Kind == "glob" && !glob.IsPattern(target.Expression) {
		hosts, err = r.byAddress(ctx, target.Expression, offline)
	}
	switch {
	case err != nil:
		return nil, err
	case len(hosts) == 0:
		return nil, r.nothingMatched(target)
	}
	hosts = append(hosts, r.unlisted(target, questions)...)
	slices.SortFunc(hosts, func(a, b *Host) int { return strings.Compare(a.ID, b.ID) })
	return hosts, nil
}
