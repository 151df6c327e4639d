package roster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/site"
)

// adhocHost returns the host for a [user@]name that is in no roster.
func adhocHost(ctx context.Context, s *site.Site, target string) (*hostFields, error) {
	b, err := newBuilder(s)
	if err != nil {
		return nil, err
	}
	e := entry{id: target}
	if at := strings.LastIndexByte(target, '@'); at >= 0 {
		e.id, e.fields = target[at+1:], []field{{name: "user", value: target[:at]}}
	}
	if err := checkID(e.id); err != nil {
		return nil, fmt.Errorf("the target %q %w", target, err)
	}
	// The target is the address, whatever roster_defaults say.
	defaults := slices.DeleteFunc(slices.Clone(b.defaults), func(f field) bool { return f.name == "host" })
	h := b.host(ctx, e.id, slices.Concat(b.settings, defaults, e.fields))
	h.Groups = slices.Compact(slices.Sorted(slices.Values(b.groupsOf(e.id, nil))))
	h.Sources = []string{"command line"}
	return h, b.err()
}

// record gathers what all the sources say about one host.
type record struct {
	fields  []field // the weakest first
	sources []string
	groups  map[string]bool // false if only implied
	fault   error
	partial bool
}

func (b *builder) join(ctx context.Context, listings []*listing, roster *Roster) error {
	b.prefetch(ctx, listings)
	records := map[string]*record{}
	for _, l := range listings {
		b.addHosts(records, l)
	}
	for _, l := range listings {
		b.addGroups(records, l, roster)
	}
	for _, id := range slices.Sorted(maps.Keys(records)) {
		r := records[id]
		h := b.host(ctx, id, slices.Concat(b.settings, b.defaults, r.fields))
		for _, name := range b.groupsOf(id, r.fields) {
			r.groups[name] = true
		}
		h.Sources, h.Err, h.Partial, h.Groups = r.sources, errors.Join(r.fault, h.Err), r.partial || h.Partial, slices.Sorted(maps.Keys(r.groups))
		for _, name := range h.Groups {
			roster.Groups[name] = append(roster.Groups[name], id)
			if !r.groups[name] {
				h.implied = append(h.implied, name)
			}
		}
		roster.Hosts = append(roster.Hosts, roster.newHost(h))
	}
	return b.err()
}

func (b *builder) addHosts(records map[string]*record, l *listing) {
	seen := make(map[string]place, len(l.hosts))
	for _, e := range l.hosts {
		if err := checkID(e.id); err != nil {
			b.fail(e.at, "", "the host id %q %w", e.id, err)
			continue
		}
		if first, repeated := seen[e.id]; repeated {
			b.fail(e.at, "", "the host id %q is repeated: it is already at %s", e.id, first.pos())
			continue
		}
		seen[e.id] = e.at
		r := records[e.id]
		if r == nil {
			r = &record{groups: map[string]bool{}}
			records[e.id] = r
		}
		r.fields, r.fault, r.partial = append(r.fields, e.fields...), errors.Join(r.fault, e.fault), r.partial || e.partial
		if !slices.Contains(r.sources, l.source) {
			r.sources = append(r.sources, l.source)
		}
	}
}

func (b *builder) addGroups(records map[string]*record, l *listing, roster *Roster) {
	for _, g := range l.groups {
		roster.Groups[g.name] = []string{}
		for _, id := range g.members {
			if records[id] == nil && b.site.Config.Masterless {
				// There need be no roster, so a group may be all that is known of this machine.
				records[id] = &record{groups: map[string]bool{}, sources: []string{l.source}}
			}
			if r := records[id]; r != nil {
				r.groups[g.name] = r.groups[g.name] || !g.implied
			} else {
				b.fail(g.at, "", "the group %q names %q, which is in no roster or inventory", g.name, id)
			}
		}
	}
}

// groupsOf unites the groups field of every source. That of roster_defaults counts if there is no other.
func (b *builder) groupsOf(id string, fields []field) []string {
	isGroups := func(f field) bool { return f.name == "groups" }
	if !slices.ContainsFunc(fields, isGroups) {
		fields = b.defaults
	}
	var groups []string
	for _, f := range fields {
		if isGroups(f) {
			names, err := asNames(f.value)
			b.check(id, f, err)
			groups = append(groups, names...)
		}
	}
	return groups
}
