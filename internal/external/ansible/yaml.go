package ansible

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
)

// VaultHeader starts a file or a value that ansible-vault has encrypted.
const VaultHeader = "$ANSIBLE_VAULT"

// parseYAML returns the top-level keys of a document. Ansible's own tags are dropped, which leaves text.
func parseYAML(name, text string) ([]Var, error) {
	text = strings.NewReplacer(" !vault ", " ", " !unsafe ", " ").Replace(text)
	document, err := yamlio.Load(name, text, yamlio.Verbatim)
	if err != nil {
		return nil, err
	}
	return Var{"the file", document, diag.Pos{File: name, Line: 1}}.entries()
}

// entries returns the keys of a value that must be a map, or nothing.
func (v Var) entries() ([]Var, error) {
	m, ok := v.Value.(*data.Map)
	if !ok && v.Value != nil {
		return nil, diag.Errorf(v.Pos, "%s must be a map, not %s", v.Name, data.TypeName(yamlio.Typed(v.Value)))
	}
	var entries []Var
	for key, value := range m.All() {
		pos := diag.Pos{File: v.Pos.File, Line: m.Line(key)}
		if key == nil {
			return nil, diag.Errorf(pos, "a name is missing here")
		}
		entries = append(entries, Var{data.Str(key), value, pos})
	}
	return entries, nil
}

// names is entries for hosts and children, which may also be one name or a list of names.
func (v Var) names() ([]Var, error) {
	items, isList := data.Items(v.Value)
	if _, isText := v.Value.(string); isText {
		items = []data.Value{v.Value}
	} else if !isList {
		return v.entries()
	}
	var names []Var
	for _, item := range items {
		switch item.(type) {
		case string, yamlio.Spelled:
			names = append(names, Var{data.Str(item), nil, v.Pos})
		case nil:
		default:
			return nil, diag.Errorf(v.Pos, "%s must be a map by name, or a list of names alone", v.Name)
		}
	}
	return names, nil
}

func (r *reader) readYAML(path, text string) error {
	groups, err := parseYAML(path, text)
	if plugin, ok := lookup(groups, "plugin"); ok {
		return diag.Errorf(plugin.Pos, "xssh cannot run inventory plugins; use a script that runs ansible-inventory --list")
	}
	if err != nil {
		return err
	}
	return r.readGroups(groups)
}

func (r *reader) readScript(path string) error {
	program, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	text, err := r.RunScript(program)
	if err != nil {
		return err
	}
	return r.readYAML("the output of "+path, text)
}

// readGroups also reads what a script prints, which has lists of names and the hosts' variables under _meta.
func (r *reader) readGroups(groups []Var) error {
	for _, g := range groups {
		if _, isList := data.Items(g.Value); isList {
			g.Value = data.NewMap("hosts", g.Value)
		}
		if meta, _ := g.Value.(*data.Map); g.Name == "_meta" {
			g = Var{All, data.NewMap("hosts", meta.Get("hostvars")), g.Pos}
		}
		if _, err := r.readGroup(g); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readGroup(v Var) (*group, error) {
	g := r.group(v.Name, v.Pos)
	g.declared = true
	parts, err := v.entries()
	for _, part := range parts {
		switch part.Name {
		case "vars":
			var vars []Var
			vars, err = part.entries()
			g.vars = append(g.vars, vars...)
		case "hosts":
			err = r.readHosts(g, part)
		case "children":
			err = r.readChildren(g, part)
		default:
			err = diag.Errorf(part.Pos, "the group %q may have hosts, children and vars, not %q", g.name, part.Name)
		}
		if err != nil {
			break
		}
	}
	return g, err
}

func (r *reader) readHosts(g *group, part Var) error {
	hosts, err := part.names()
	if err != nil {
		return err
	}
	for _, host := range hosts {
		vars, err := host.entries()
		if err == nil {
			err = r.addHosts(g, host.Name, vars, host.Pos)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readChildren(parent *group, part Var) error {
	children, err := part.names()
	if err != nil {
		return err
	}
	for _, v := range children {
		child, err := r.readGroup(v)
		if err != nil {
			return err
		}
		child.parents = append(child.parents, parent)
	}
	return nil
}

var varExtensions = []string{".yml", ".yaml", ".json"}

// varFiles returns the files and folders in group_vars or host_vars, by the name that they are for.
func varFiles(dir string) (map[string][]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		if extension := filepath.Ext(name); slices.Contains(varExtensions, extension) {
			name = strings.TrimSuffix(name, extension)
		}
		paths[name] = append(paths[name], filepath.Join(dir, entry.Name()))
	}
	return paths, err
}

func (r *reader) readVars(paths []string) ([]Var, error) {
	var vars []Var
	notVars := func(name string) bool {
		return filepath.Ext(name) != "" && !slices.Contains(varExtensions, filepath.Ext(name))
	}
	visit := func(path string) error {
		text, err := textenc.ReadFile(path)
		if err != nil {
			return err
		}
		if strings.HasPrefix(text, VaultHeader) {
			r.Warn(path + " is encrypted, so its variables are not read")
			return nil
		}
		more, err := parseYAML(path, text)
		vars = append(vars, more...)
		return err
	}
	for _, path := range paths {
		if err := walk(path, notVars, visit); err != nil {
			return nil, err
		}
	}
	return vars, nil
}
