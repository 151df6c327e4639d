package saltclass

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/external/plainjinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// descent walks from a node up through its classes.
type descent struct {
	*Inventory
	env  *module.Env
	node *Node
	open []string // the classes being walked, outermost first
	// read is the pillars of the files read so far, which templates see over the pillar.
	read    []*data.Map
	outline bool // only the classes and the roster are wanted
}

// evaluate returns the node with its references still in place.
func (inv *Inventory) evaluate(ctx context.Context, env *module.Env) (*Node, error) {
	paths, err := inv.nodePaths()
	if err != nil {
		return nil, err
	}
	d := descent{Inventory: inv, env: env, node: &Node{Name: env.ID, Pillars: new(data.Map)}}
	switch own := paths[env.ID]; len(own) {
	case 0:
		if !env.Orchestrates { // the controller need not be a node
			env.Log.Warn("saltclass has no node of this name")
		}
		return d.node, nil
	case 1:
		return d.node, d.walk(ctx, own[0])
	default:
		return nil, fmt.Errorf("the node %s is defined more than once: %s", env.ID, strings.Join(own, " and "))
	}
}

func (d *descent) variables() *data.Map {
	read := d.read
	variables := data.NewMap("minion_id", d.env.ID)
	variables.SetLazy("__pillar__", func() data.Value {
		pillar := d.env.Pillar
		for _, pillars := range read {
			pillar = mergeMaps(pillar, pillars)
		}
		return data.Clone(pillar)
	})
	return variables
}

// walk merges a file after the classes that it names.
func (d *descent) walk(ctx context.Context, path string) error {
	document, err := d.templates.YAML(ctx, d.env, filepath.Dir(path), path, d.variables())
	if err != nil && d.outline {
		document, err = outlineOf(path, err)
	}
	if err != nil {
		return err
	}
	var top, pillars *data.Map
	if err := arg.Decode(&top, document.Value); err != nil {
		return diag.Errorf(diag.Pos{File: path}, "the file %w", err)
	}
	var classes, states []string
	var environment string
	for _, field := range []struct {
		key  string
		into any
	}{{"classes", &classes}, {"states", &states}, {"environment", &environment}, {"pillars", &pillars}} {
		if err := arg.Decode(field.into, top.Get(field.key)); err != nil {
			return diag.Errorf(document.Pos(top.Line(field.key)), "%s %w", field.key, err)
		}
	}
	d.read = append(d.read, pillars)
	for _, pattern := range classes {
		if err := d.walkClasses(ctx, pattern, document, top.Line("classes")); err != nil {
			return err
		}
	}
	n := d.node
	n.Files, n.templated = append(n.Files, document), n.templated || document.Templated
	n.Environment, n.Pillars = cmp.Or(environment, n.Environment), mergeMaps(n.Pillars, pillars)
	for _, state := range states {
		if !slices.Contains(n.States, state) {
			n.States = append(n.States, state)
		}
	}
	return nil
}

func (d *descent) walkClasses(ctx context.Context, pattern string, user *plainjinja.Document, line int) error {
	classes, err := d.findClasses(pattern)
	if err != nil {
		return err
	}
	type warned string
	if len(classes) == 0 && d.known.First(warned(pattern)) {
		d.env.Log.Warn(fmt.Sprintf("%s: saltclass has no class %s; it is skipped", user.Pos(line), pattern))
	}
	for _, c := range classes {
		start := slices.Index(d.open, c.name)
		// A class may name its own folder by a glob.
		if slices.Contains(d.node.Classes, c.name) || start >= 0 && glob.IsPattern(pattern) {
			continue
		}
		if start >= 0 {
			return diag.Errorf(user.Pos(line), "classes form a loop: %s -> %s", strings.Join(d.open[start:], " -> "), c.name)
		}
		d.open = append(d.open, c.name)
		if err := d.walk(ctx, c.path); err != nil {
			return err
		}
		d.open, d.node.Classes = d.open[:len(d.open)-1], append(d.node.Classes, c.name)
	}
	return nil
}
