// Package ansible reads Ansible inventories: INI and YAML files, scripts,
// folders of them, and the group_vars and host_vars beside them.
package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
)

// The groups that every inventory has.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// Inventory is hosts and groups, with inheritance worked out.
type Inventory struct {
	Hosts  []*Host
	Groups map[string][]string // to hosts, those of child groups included
}

// Host is one host.
type Host struct {
	Name string
	Pos  diag.Pos
	Vars []Var // the weakest first

	groups []*group
}

// Var is one assignment. A number or boolean is a yamlio.Spelled.
type Var struct {
	Name  string
	Value data.Value
	Pos   diag.Pos
}

// Lookup returns the assignment that wins.
func (h *Host) Lookup(name string) (Var, bool) { return lookup(h.Vars, name) }

func lookup(vars []Var, name string) (Var, bool) {
	for _, v := range slices.Backward(vars) {
		if v.Name == name {
			return v, true
		}
	}
	return Var{}, false
}

// Options is what reading needs from the caller.
type Options struct {
	RunScript func(path string) (listing string, err error)
	Warn      func(message string)
}

type group struct {
	name      string
	pos       diag.Pos
	declared  bool // as opposed to only named as a child, or given variables
	parents   []*group
	vars      []Var
	fileVars  []Var
	depth     int
	visiting  bool
	ancestors map[*group]bool // itself included
}

type reader struct {
	Options
	hosts  []*Host
	byName map[string]*Host
	groups map[string]*group
}

// Load reads a file or a folder of files.
func Load(path string, options Options) (*Inventory, error) {
	r := &reader{Options: options, byName: map[string]*Host{}, groups: map[string]*group{}}
	r.group(All, diag.Pos{}).declared = true
	r.group(Ungrouped, diag.Pos{}).declared = true
	path, dir := filepath.Clean(path), filepath.Dir(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		dir = path
	}
	if err := walk(path, notInventory, r.readFile); err != nil {
		return nil, err
	}
	return r.resolve(dir)
}

func notInventory(name string) bool {
	return slices.Contains([]string{"group_vars", "host_vars", "vars_plugins"}, name) ||
		slices.Contains([]string{".orig", ".bak", ".cfg", ".retry", ".pyc", ".pyo", ".swp", ".rpm", ".md", ".txt", ".rst"}, filepath.Ext(name))
}

// walk visits a file, or the files under a folder in order, less hidden ones and an editor's.
func walk(path string, skip func(name string) bool, visit func(path string) error) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return visit(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~") && !skip(name) {
			if err := walk(filepath.Join(path, name), skip, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) readFile(path string) error {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the inventory: %w", err)
	}
	info, err := os.Stat(path)
	switch {
	case strings.HasPrefix(text, VaultHeader):
		return diag.Errorf(diag.Pos{File: path, Line: 1}, "this inventory is encrypted, and only Ansible can read it")
	case err == nil && info.Mode()&0o111 != 0 && (strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "\x7fELF")):
		return r.readScript(path)
	case isYAML(path, text):
		return r.readYAML(path, text)
	}
	return r.readINI(path, text)
}

func isYAML(path, text string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yml", ".yaml", ".json":
		return true
	}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && line[0] != ';' && words[0][0] != '#' {
			return words[0] == "---" || words[0][0] == '{' || words[0][0] == '%' || strings.HasSuffix(words[0], ":")
		}
	}
	return false
}

func (r *reader) group(name string, pos diag.Pos) *group {
	if r.groups[name] == nil {
		r.groups[name] = &group{name: name, pos: pos}
	}
	return r.groups[name]
}

// addHosts puts the hosts of a pattern such as web[1:3]:2222 in a group.
func (r *reader) addHosts(g *group, pattern string, vars []Var, pos diag.Pos) error {
	names, port, err := expand(pattern)
	if err != nil {
		return diag.Errorf(pos, "the host %q %w", pattern, err)
	}
	if _, given := lookup(vars, "ansible_port"); port != "" && !given {
		vars = append(vars, Var{"ansible_port", port, pos})
	}
	for _, name := range names {
		h := r.byName[name]
		if h == nil {
			h = &Host{Name: name, Pos: pos}
			r.byName[name], r.hosts = h, append(r.hosts, h)
		}
		for _, v := range vars {
			// Ansible takes the last, and so two machines of one name become one.
			address := v.Name == "ansible_host" || v.Name == "ansible_ssh_host"
			if old, ok := h.Lookup(v.Name); ok && address && data.Str(old.Value) != data.Str(v.Value) {
				return diag.Errorf(v.Pos, "the host id %q is repeated: it has another %s at %s", name, v.Name, old.Pos)
			}
		}
		h.Vars, h.groups = append(h.Vars, vars...), append(h.groups, g)
	}
	return nil
}

func (r *reader) resolve(dir string) (*Inventory, error) {
	inventory := &Inventory{Hosts: r.hosts, Groups: map[string][]string{}}
	all, ungrouped := r.groups[All], r.groups[Ungrouped]
	groupFiles, groupErr := varFiles(filepath.Join(dir, "group_vars"))
	hostFiles, hostErr := varFiles(filepath.Join(dir, "host_vars"))
	if err := errors.Join(groupErr, hostErr); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.groups)) {
		g := r.groups[name]
		if !g.declared {
			return nil, diag.Errorf(g.pos, "there is no group %q%s", name, diag.Suggest(name, slices.Collect(maps.Keys(r.groups))))
		}
		err := g.climb(all)
		if err == nil {
			g.fileVars, err = r.readVars(groupFiles[name])
		}
		if err != nil {
			return nil, err
		}
		inventory.Groups[name] = nil
	}
	for _, h := range r.hosts {
		among := map[*group]bool{all: true}
		for _, g := range h.groups {
			if g != ungrouped {
				maps.Copy(among, g.ancestors)
			}
		}
		if len(among) == 1 {
			among[ungrouped] = true
		}
		var inherited, inheritedFromFiles []Var
		for _, g := range slices.SortedFunc(maps.Keys(among), weakerFirst) {
			inherited, inheritedFromFiles = append(inherited, g.vars...), append(inheritedFromFiles, g.fileVars...)
			inventory.Groups[g.name] = append(inventory.Groups[g.name], h.Name)
		}
		fromFiles, err := r.readVars(hostFiles[h.Name])
		if err != nil {
			return nil, err
		}
		h.Vars = slices.Concat(inherited, inheritedFromFiles, h.Vars, fromFiles)
	}
	return inventory, nil
}

// climb works out a group's ancestors and its distance from all.
func (g *group) climb(all *group) error {
	switch {
	case g.visiting:
		return diag.Errorf(g.pos, "the group %q is among its own children", g.name)
	case g.ancestors != nil:
		return nil
	}
	g.visiting, g.ancestors = true, map[*group]bool{g: true, all: true}
	if g != all {
		g.depth = 1
	}
	for _, parent := range g.parents {
		if err := parent.climb(all); err != nil {
			return err
		}
		g.depth = max(g.depth, parent.depth+1)
		maps.Copy(g.ancestors, parent.ancestors)
	}
	g.visiting = false
	return nil
}

func weakerFirst(a, b *group) int {
	return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.name, b.name))
}

func (g *group) priority() int {
	v, _ := lookup(g.vars, "ansible_group_priority")
	if priority, err := strconv.Atoi(data.Str(v.Value)); err == nil {
		return priority
	}
	return 1
}
