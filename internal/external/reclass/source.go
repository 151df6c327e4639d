package reclass

import (
	"context"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
)

// PillarFor implements [external.Pillar].
func (inv *Inventory) PillarFor(_ context.Context, env *module.Env) (external.PillarData, error) {
	if env.Orchestrates { // the controller need not be a node
		if names, err := inv.Names(); err != nil || !slices.Contains(names, env.ID) {
			return external.PillarData{}, err
		}
	}
	node, err := inv.NodeOver(env.ID, env.Pillar)
	if err != nil {
		return external.PillarData{}, err
	}
	return external.PillarData{Values: node.Pillar(), Origins: func(yield func(external.Origin) bool) {
		for path, parameters := range node.Files() {
			if !yield(external.Origin{Values: parameters, Pos: external.InFile(path)}) {
				return
			}
		}
	}}, nil
}

// TopFor implements [external.Top].
func (inv *Inventory) TopFor(_ context.Context, env *module.Env) ([]external.States, error) {
	node, err := inv.Node(env.ID)
	if err != nil {
		return nil, err
	}
	return []external.States{{Saltenv: node.Environment, Names: node.Applications}}, nil
}

// Hosts implements [external.Inventory]. Tops and pillar later share its work.
func (inv *Inventory) Hosts(ctx context.Context, _ func(data.Target) *module.Env) ([]external.Host, error) {
	names, err := inv.Names()
	if err != nil {
		return nil, err
	}
	return external.EachHost(ctx, names, func(name string) external.Host {
		node, err := inv.Node(name)
		if err != nil {
			groups, fields, complete := inv.Outline(name)
			return external.Host{ID: name, Groups: groups, Fields: fields, Err: err, Partial: !complete}
		}
		return external.Host{ID: name, Groups: slices.Concat(node.Classes, node.Applications), Fields: node.Parameters.Get("roster")}
	})
}

// Dirs implements [external.Stored].
func (inv *Inventory) Dirs() []string {
	return slices.AppendSeq([]string{inv.nodesDir, inv.classesDir}, maps.Values(inv.classesDirByEnv))
}
