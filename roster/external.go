package roster

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/site"
)

// fromSource reads an inventory that has one entry for each host, with no lines to point at.
func fromSource[S external.Inventory](open func(*site.Site, data.Value) (S, error)) inventoryReader {
	return func(ctx context.Context, s *site.Site, source field) (*listing, error) {
		inventory, err := open(s, source.value)
		if err != nil {
			return nil, err
		}
		hosts, err := inventory.Hosts(ctx, s.Env)
		if err != nil {
			return nil, err
		}
		return listHosts(source.name, hosts)
	}
}

func listHosts(source string, hosts []external.Host) (*listing, error) {
	l, members := new(listing), map[string][]string{}
	for _, host := range hosts {
		at := place{locate: external.Named("the " + source + " node " + host.ID)}
		fields, err := needMap(host.Fields, at, "roster must be a map of roster fields")
		if err != nil {
			return nil, err
		}
		e := entry{id: host.ID, at: at, fields: fieldsOf(fields, at.locate), partial: host.Partial}
		if host.Err != nil {
			e.fault = fmt.Errorf("the inventory source %s: %w", source, host.Err)
		}
		l.hosts = append(l.hosts, e)
		for _, name := range host.Groups {
			members[name] = append(members[name], e.id)
		}
	}
	for name, ids := range members {
		l.groups = append(l.groups, group{name: name, members: ids})
	}
	return l, nil
}
