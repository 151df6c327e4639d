// Package saltclass evaluates Salt's own class hierarchy, whose nodes and classes are Jinja templates.
package saltclass

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/external/plainjinja"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// Inventory is a folder with nodes/ and classes/. It is safe for concurrent use.
type Inventory struct {
	dir       string
	templates *plainjinja.Loader
	known     memo.Table
	nodes     sync.Map // id to *Node: those without template tags, and those made for a pillar
}

// Node is one evaluated node. It shares values with other nodes, so nothing in it may be changed.
type Node struct {
	Name        string
	Environment string
	Classes     []string // with their ancestors, in merge order
	States      []string
	Pillars     *data.Map
	Files       []*plainjinja.Document // in merge order

	templated bool // it may depend on grains or the pillar
}

// ForSite returns the inventory that settings name: {path: DIR}, or a list of
// that, as ext_pillar has it. One folder has one Inventory. No file is read yet.
func ForSite(s *site.Site, given data.Value) (*Inventory, error) {
	var pairs arg.Pairs
	if err := pairs.Decode(given); err != nil {
		return nil, errors.New("the settings must be `path: FOLDER`")
	}
	settings := struct {
		Path string `arg:"path"`
	}{Path: "/srv/saltclass"}
	if _, err := arg.Bind(&settings, arg.List{Keywords: pairs.Map}); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(relocate.Of(s.Config.Opts).Path(hostfs.Expand(settings.Path)))
	if err != nil {
		return nil, err
	}
	type key string
	return memo.Get(s.Shared, key(dir), func() (*Inventory, error) {
		return &Inventory{dir: dir, templates: new(plainjinja.Loader)}, nil
	})
}

// Names returns the names of all nodes, sorted.
func (inv *Inventory) Names() ([]string, error) {
	paths, err := inv.nodePaths()
	return slices.Sorted(maps.Keys(paths)), err
}

// Node evaluates the node of env's id, with env's grains and pillar. A node without a file is empty.
func (inv *Inventory) Node(ctx context.Context, env *module.Env) (*Node, error) {
	if known, ok := inv.nodes.Load(env.ID); ok && !known.(*Node).templated {
		return known.(*Node), nil
	}
	node, err := inv.evaluate(ctx, env)
	if err != nil {
		return nil, err
	}
	if node.Pillars, err = expandReferences(node.Pillars); err != nil {
		return nil, fmt.Errorf("the node %s: %w", env.ID, err)
	}
	if !node.templated {
		inv.nodes.Store(env.ID, node)
	}
	return node, nil
}

// Pillar returns what the external pillar gives, as a copy that is the caller's own.
func (n *Node) Pillar() *data.Map {
	pillar := data.NewMap("__saltclass__", data.NewMap(
		"states", n.States, "classes", n.Classes, "environment", n.Environment, "nodename", n.Name))
	pillar.Update(data.Clone(n.Pillars))
	return pillar
}
