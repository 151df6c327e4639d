package saltclass

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
)

// PillarFor implements [external.Pillar]. TopFor then answers from the same evaluation.
func (inv *Inventory) PillarFor(ctx context.Context, env *module.Env) (external.PillarData, error) {
	node, err := inv.Node(ctx, env)
	if err != nil {
		return external.PillarData{}, err
	}
	if node.templated {
		inv.nodes.Store(env.ID, &Node{Name: node.Name, Environment: node.Environment, States: node.States, templated: true})
	}
	var origins []external.Origin
	for _, file := range node.Files {
		top, _ := file.Value.(*data.Map)
		origins = append(origins, external.Origin{Values: top.Map("pillars"), Pos: file.Pos})
	}
	return external.PillarData{Values: node.Pillar(), Origins: slices.Values(origins)}, nil
}

// TopFor implements [external.Top].
func (inv *Inventory) TopFor(ctx context.Context, env *module.Env) (_ []external.States, err error) {
	known, _ := inv.nodes.Load(env.ID)
	node, ok := known.(*Node)
	if !ok {
		if node, err = inv.evaluate(ctx, env); err != nil {
			return nil, err
		}
	}
	return []external.States{{Saltenv: node.Environment, Names: node.States}}, nil
}

// Hosts implements [external.Inventory]. Templates get no grain but the id: a host has no say in its groups.
func (inv *Inventory) Hosts(ctx context.Context, envOf func(data.Target) *module.Env) ([]external.Host, error) {
	names, err := inv.Names()
	if err != nil {
		return nil, err
	}
	return external.EachHost(ctx, names, func(name string) external.Host {
		classes, fields, err := inv.Outline(ctx, envOf(data.Target{ID: name, Grains: data.NewMap("id", name)}))
		return external.Host{ID: name, Groups: classes, Fields: fields, Err: err, Partial: err != nil}
	})
}

// Dirs implements [external.Stored].
func (inv *Inventory) Dirs() []string {
	return []string{filepath.Join(inv.dir, "nodes"), filepath.Join(inv.dir, "classes")}
}
