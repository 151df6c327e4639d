package reclass

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/site/roots"
)

// file is a parsed node or class.
type file struct {
	path         string // empty if xssh made it up
	classes      []string
	classesLine  int
	applications []string
	removed      []string // the applications written with ~
	environment  string
	parameters   *value
	exports      *value
}

// folder lists the nodes or classes below a folder by name, once.
type folder func() (map[string]entry, error)

type entry struct {
	relative string // its path from the folder
	read     func() (*file, error)
}

func (inv *Inventory) nodeNameOf(dirs []string, stem string) string {
	if !inv.ComposeNodeName || len(dirs) > 0 && strings.HasPrefix(dirs[0], "_") {
		return stem
	}
	return strings.Join(append(dirs, stem), ".")
}

func classNameOf(dirs []string, stem string) string {
	if stem != "init" || len(dirs) == 0 {
		dirs = append(dirs, stem)
	}
	return strings.Join(dirs, ".")
}

func (inv *Inventory) newFolder(dir, kind string, nameOf func(dirs []string, stem string) string) folder {
	return sync.OnceValues(func() (map[string]entry, error) {
		all, err := roots.FilesBelow(dir)
		if err != nil {
			return nil, err
		}
		skipped := func(dir string) bool { return dir[0] == '.' || dir == "CVS" || dir == "SCCS" }
		entries := make(map[string]entry, len(all))
		for _, relative := range all {
			extension := path.Ext(relative)
			parts := strings.Split(strings.TrimSuffix(relative, extension), "/")
			dirs, stem := parts[:len(parts)-1], parts[len(parts)-1]
			if extension != ".yml" && extension != ".yaml" || slices.ContainsFunc(dirs, skipped) {
				continue
			}
			name := nameOf(dirs, stem)
			if other, taken := entries[name]; taken {
				return nil, fmt.Errorf("the %s %s is defined twice in %s: %s and %s", kind, name, dir, other.relative, relative)
			}
			entries[name] = entry{relative, sync.OnceValues(func() (*file, error) { return inv.read(filepath.Join(dir, relative), name) })}
		}
		return entries, nil
	})
}

// nodeFile also returns the file's path from the nodes folder.
func (inv *Inventory) nodeFile(name string) (*file, string, error) {
	entries, err := inv.nodes()
	if err != nil {
		return nil, "", err
	}
	node, ok := entries[name]
	if !ok {
		return nil, "", fmt.Errorf("there is no node %s in %s", name, inv.nodesDir)
	}
	f, err := node.read()
	return f, node.relative, err
}

// classFile returns nil if there is no such class.
func (inv *Inventory) classFile(name, environment string) (*file, error) {
	classes := inv.classesByEnv[environment]
	if classes == nil {
		classes = inv.classes
	}
	entries, err := classes()
	if class, ok := entries[name]; ok {
		return class.read()
	}
	return nil, err
}

func (inv *Inventory) read(path, name string) (*file, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := yamlio.Load(path, text, yamlio.Plain)
	if err != nil {
		return nil, err
	}
	return inv.parseFile(path, name, document)
}

func (inv *Inventory) parseFile(path, name string, document data.Value) (*file, error) {
	var top, parameters, exports *data.Map
	if err := arg.Decode(&top, document); err != nil {
		return nil, diag.Errorf(diag.Pos{File: path}, "the file %w", err)
	}
	f := &file{path: path, classesLine: top.Line("classes")}
	var classes, applications []string
	for _, field := range []struct {
		key  string
		into any
	}{{"classes", &classes}, {"applications", &applications}, {"environment", &f.environment}, {"parameters", &parameters}, {"exports", &exports}} {
		if err := arg.Decode(field.into, top.Get(field.key)); err != nil {
			return nil, diag.Errorf(diag.Pos{File: path, Line: top.Line(field.key)}, "%s %w", field.key, err)
		}
	}
	for _, class := range classes {
		if class == "" || strings.ContainsAny(class, " /") {
			return nil, diag.Errorf(diag.Pos{File: path, Line: f.classesLine}, "%q is not a class name: use dots between folders, and no spaces", class)
		}
		f.classes = appendNew(f.classes, absoluteClass(class, name))
	}
	for _, application := range applications {
		if removed, ok := strings.CutPrefix(application, "~"); ok {
			f.removed, f.applications = append(f.removed, removed), without(f.applications, removed)
		} else {
			f.applications = appendNew(f.applications, application)
		}
	}
	var err error
	if f.parameters, err = inv.parseTop(parameters, path); err != nil {
		return nil, err
	}
	f.exports, err = inv.parseTop(exports, path)
	return f, err
}

// absoluteClass resolves .x and ..x against the name of the class that uses them.
func absoluteClass(class, user string) string {
	bare := strings.TrimLeft(class, ".")
	if bare == class {
		return class
	}
	parts := strings.Split(user, ".")
	kept := max(0, len(parts)-(len(class)-len(bare)))
	return strings.Join(append(parts[:kept], bare), ".")
}

func appendNew(names []string, more ...string) []string {
	names = slices.Grow(names, len(more))
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(unwanted, name) })
}
