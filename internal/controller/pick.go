package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/roster"
)

var (
	// ErrNoHost is a target of [Controller.Pick] that matches nothing.
	ErrNoHost = errors.New("no host matches")
	// ErrUnseen is an offline target that only hosts which no run has seen can match.
	ErrUnseen = errors.New("no run has seen the grains that decide it")
)

type noHostError struct{ error }

func (noHostError) Is(target error) bool { return target == ErrNoHost }

// Pick returns the roster's hosts that a step's target matches, in id order. A target on the pillar, or on a grain
// that no roster entry has, is put to the hosts themselves, as a Salt master would put it.
func (c *Controller) Pick(ctx context.Context, target match.Target, offline bool) ([]*roster.Host, error) {
	if hosts := c.named(target); hosts != nil {
		return hosts, nil
	}
	if !c.onlyHostsKnow(target) {
		hosts, err := roster.Select(ctx, c.Roster, target, true) // never a name that only DNS knows
		if err == nil {
			return hosts, nil
		}
		if matched, matchErr := roster.Match(c.Roster, target); matchErr == nil && len(matched) == 0 {
			err = noHostError{err}
		}
		return nil, err
	}
	if err := match.Validate(target.Kind, target.Expression, c.site.Config.Opts); err != nil {
		return nil, err
	}
	var picked, undecided sync.Map
	r := c.unobserved(offline)
	r.forEach(c.Roster.Hosts, func(host *roster.Host) {
		if matches, err := r.picks(ctx, target, host); err != nil {
			undecided.Store(host, err)
		} else if matches {
			picked.Store(host, true)
		}
	})
	var hosts []*roster.Host
	unseen := false
	for _, host := range c.Roster.Hosts {
		if _, ok := picked.Load(host); ok {
			hosts = append(hosts, host)
		}
		cause, ok := undecided.Load(host)
		if unseen = unseen || ok; ok && !offline {
			// Leaving it out would hide that it may be meant, and picking it might change a host that is not.
			blind := *host
			blind.Sources, blind.Err = nil, fmt.Errorf("cannot tell whether '%s' matches it: %w", target.Expression, cause.(error))
			hosts = append(hosts, &blind)
		}
	}
	switch {
	case hosts != nil:
		return hosts, nil
	case unseen:
		return nil, fmt.Errorf("cannot tell which hosts '%s' matches: %w", target.Expression, ErrUnseen)
	}
	return nil, fmt.Errorf("%w '%s'", ErrNoHost, target.Expression)
}

// named returns the hosts of a target that only spells out ids of the roster, or else nil.
// An orchestration may have a step for each host, and those must not each go through all of them.
func (c *Controller) named(target match.Target) (hosts []*roster.Host) {
	var ids []string
	switch {
	case target.Kind == "list":
		ids = slices.Compact(slices.Sorted(strings.SplitSeq(target.Expression, ",")))
	case target.Kind == "glob" && !glob.IsPattern(target.Expression):
		ids = []string{target.Expression}
	}
	for _, id := range ids {
		if c.byID[id] == nil {
			return nil
		}
		hosts = append(hosts, c.byID[id])
	}
	return hosts
}

func (c *Controller) onlyHostsKnow(target match.Target) bool {
	return target.NeedsPillar() || slices.ContainsFunc(match.Questions(target.Kind, target.Expression, c.site.Config.Opts), func(q match.Question) bool {
		return q.Grain != nil && !slices.ContainsFunc(c.Roster.Hosts, func(host *roster.Host) bool { return host.Grains().Has(q.Grain[0]) })
	})
}

// picks asks the host only if the roster cannot decide. For a host that is down, the grains last seen decide.
func (r *jobRun) picks(ctx context.Context, target match.Target, host *roster.Host) (bool, error) {
	if !target.NeedsPillar() {
		subject := match.Subject{Target: host.Target(nil), Opts: r.site.Config.Opts, MoreGrains: true, GroupsUnknown: host.Err != nil}
		subject.Grains = host.Grains()
		if picked, err := match.Matches(target.Kind, target.Expression, subject); !errors.Is(err, match.ErrUndecided) {
			return picked, err
		}
	}
	picked, err := r.newHostRun(host).matches(ctx, target)
	if failureStatus(err) == Unreachable {
		if picked, seenErr := r.unobserved(true).newHostRun(host).matches(ctx, target); seenErr == nil {
			return picked, nil
		}
	}
	return picked, err
}

func (h *hostRun) matches(ctx context.Context, target match.Target) (bool, error) {
	defer h.disconnect()
	env, err := h.functionEnv(ctx, scope{}, target.NeedsPillar())
	if err != nil {
		return false, err
	}
	subject := h.site.Subject(env.top)
	subject.MoreGrains = h.neverSeen
	picked, err := match.Matches(target.Kind, target.Expression, subject)
	return picked, errors.Join(err, h.grainErr())
}
