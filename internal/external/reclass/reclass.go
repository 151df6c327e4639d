// Package reclass evaluates a reclass inventory as reclass 1.7 does.
//
// Each file is parsed once into values that never change. A node is the list of
// its files; a parameter is resolved from what those files say at its path.
package reclass

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/site"
)

// Inventory is a folder of nodes and one of classes. It is safe for concurrent use.
type Inventory struct {
	settings
	nodes, classes folder
	classesByEnv   map[string]folder
	mappings       []mapping
	skipMissing    *pyre.Regexp
	log            *slog.Logger
	known          memo.Table
}

// Node is one evaluated node. It shares values with other nodes, so nothing in it may be changed.
type Node struct {
	Name         string
	Environment  string
	Classes      []string // with their ancestors, in merge order
	Applications []string
	Parameters   *data.Map
	Exports      *data.Map

	listed []string // the classes as reclass lists them: as written, and in another order
	files  []*file
}

// ForSite returns the inventory that the settings of a top module, an external
// pillar or an inventory source name. Equal settings share one. No file is read yet.
func ForSite(s *site.Site, given data.Value) (*Inventory, error) {
	base := "/etc/reclass"
	if roots := s.Files.Folders("base"); len(roots) > 0 {
		base = roots[0]
	}
	parsed, warnings, err := parseSettings(given, base)
	if err != nil {
		return nil, err
	}
	move := relocate.Of(s.Config.Opts)
	parsed.nodesDir, parsed.classesDir = move.Path(parsed.nodesDir), move.Path(parsed.classesDir)
	for environment, dir := range parsed.classesDirByEnv {
		parsed.classesDirByEnv[environment] = move.Path(dir)
	}
	type key string
	return memo.Get(s.Shared, key(fmt.Sprintf("%#v", parsed)), func() (*Inventory, error) {
		for _, warning := range warnings {
			s.Log.Warn("reclass: " + warning)
		}
		return open(parsed, s.Log)
	})
}

func open(s settings, log *slog.Logger) (inv *Inventory, err error) {
	inv = &Inventory{settings: s, log: log, classesByEnv: map[string]folder{}}
	inv.nodes, inv.classes = inv.newFolder(s.nodesDir, "node", inv.nodeNameOf), inv.newFolder(s.classesDir, "class", classNameOf)
	for environment, dir := range s.classesDirByEnv {
		inv.classesByEnv[environment] = inv.newFolder(dir, "class", classNameOf)
	}
	if inv.skipMissing, err = pyre.Compile(strings.Join(s.SkipMissingLike, "|"), 0); err != nil {
		return nil, fmt.Errorf("ignore_class_notfound_regexp: %w", err)
	}
	for _, line := range s.Mappings {
		parsed, err := parseMapping(line)
		if err != nil {
			return nil, fmt.Errorf("the class mapping %q: %w", line, err)
		}
		inv.mappings = append(inv.mappings, parsed)
	}
	return inv, nil
}

// Names returns the names of all nodes, sorted.
func (inv *Inventory) Names() ([]string, error) {
	entries, err := inv.nodes()
	return slices.Sorted(maps.Keys(entries)), err
}

// Node evaluates a node, once.
func (inv *Inventory) Node(name string) (*Node, error) {
	type key string
	return memo.Get(&inv.known, key(name), func() (*Node, error) { return inv.evaluate(name, nil) })
}

// NodeOver is Node for an external pillar: with propagate_pillar_data_to_reclass, the node starts from the pillar so far.
func (inv *Inventory) NodeOver(name string, pillar *data.Map) (*Node, error) {
	if !inv.SeesPillar {
		return inv.Node(name)
	}
	return inv.evaluate(name, pillar.Copy())
}

func (inv *Inventory) evaluate(name string, pillar *data.Map) (*Node, error) {
	node, err := inv.descend(name, pillar)
	if err != nil {
		return nil, err
	}
	r := inv.newResolver(node.files, node.Environment)
	if node.Parameters, err = r.whole(r.parameters); err == nil {
		node.Exports, err = r.whole(exportsOf(node.files))
	}
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, gap := range r.gaps {
		// The pillar may yet supply it, but not in time to say how to reach the host.
		counts := !inv.SeesPillar || pillar != nil || gap.path[0] == "roster"
		if counts && !slices.Contains(errs, gap.err) {
			errs = append(errs, gap.err)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return node, nil
}

// Pillar returns what the external pillar gives, as a copy that is the caller's own.
func (n *Node) Pillar() *data.Map {
	pillar := data.Clone(n.Parameters)
	pillar.Set("__reclass__", data.NewMap(
		"nodename", n.Name, "applications", n.Applications, "classes", n.listed, "environment", n.Environment))
	return pillar
}

// Files yields the path of each file of the node, in merge order, with its parameters as written.
func (n *Node) Files() iter.Seq2[string, *data.Map] {
	return func(yield func(string, *data.Map) bool) {
		for _, f := range n.files {
			if f.path != "" && !yield(f.path, f.parameters.asWritten().(*data.Map)) {
				return
			}
		}
	}
}

func (inv *Inventory) warnOnce(message string) {
	type key string
	if inv.known.First(key(message)) {
		inv.log.Warn("reclass: " + message)
	}
}
