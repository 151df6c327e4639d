package inventory

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/site"
)

// node is what reclass or saltclass says of one host.
type node struct {
	groups  []string
	fields  data.Value
	fault   error
	partial bool // the fault may hide groups or fields
}

func reclassInventory(ctx context.Context, s *site.Site, options data.Value) (*listing, error) {
	inventory, err := reclass.ForSite(s, options)
	if err != nil {
		return nil, err
	}
	names, err := inventory.Names()
	if err != nil {
		return nil, err
	}
	return listNodes(ctx, "reclass", names, func(name string) node {
		n, err := inventory.Node(name)
		if err != nil {
			groups, fields, complete := inventory.Outline(name)
			return node{groups: groups, fields: fields, fault: err, partial: !complete}
		}
		return node{groups: slices.Concat(n.Classes, n.Applications), fields: n.Parameters.Get("roster")}
	})
}

// saltclassInventory gives templates no grain but the id: a host has no say in its groups.
func saltclassInventory(ctx context.Context, s *site.Site, options data.Value) (*listing, error) {
	inventory, err := saltclass.ForSite(s, options)
	if err != nil {
		return nil, err
	}
	names, err := inventory.Names()
	if err != nil {
		return nil, err
	}
	return listNodes(ctx, "saltclass", names, func(name string) node {
		env := s.Env(data.Target{ID: name, Grains: data.NewMap("id", name)})
		classes, fields, err := inventory.Outline(ctx, env)
		return node{groups: classes, fields: fields, fault: err, partial: err != nil}
	})
}

// listNodes evaluates the nodes on all cores. Tops and pillar later share that work.
func listNodes(ctx context.Context, source string, names []string, evaluate func(name string) node) (*listing, error) {
	nodes := make([]node, len(names))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		workers.Go(func() error {
			if ctx.Err() == nil {
				nodes[i] = evaluate(name)
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	l, members := new(listing), map[string][]string{}
	for i, n := range nodes {
		// Merged values have no one line.
		at := place{locate: func(int) diag.Pos { return diag.Pos{File: "the " + source + " node " + names[i]} }}
		fields, err := needMap(n.fields, at, "roster must be a map of roster fields")
		if err != nil {
			return nil, err
		}
		e := entry{id: names[i], at: at, fields: fieldsOf(fields, at.locate), partial: n.partial}
		if n.fault != nil {
			e.fault = fmt.Errorf("the inventory source %s: %w", source, n.fault)
		}
		l.hosts = append(l.hosts, e)
		for _, name := range n.groups {
			members[name] = append(members[name], e.id)
		}
	}
	for name, ids := range members {
		l.groups = append(l.groups, group{name: name, members: ids})
	}
	return l, nil
}
