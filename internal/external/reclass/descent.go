package reclass

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// descent walks from a node up through its classes, and puts their files in merge order.
type descent struct {
	*Inventory
	node *Node
	open []string // the classes being walked, outermost first
	// settled counts the files up to the last finished class that the node itself names.
	settled int
}

// descend returns the node without its parameters.
func (inv *Inventory) descend(name string, pillar *data.Map) (*Node, error) {
	own, relative, err := inv.nodeFile(name)
	if err != nil {
		return nil, err
	}
	d := descent{Inventory: inv, node: &Node{Name: name, Environment: cmp.Or(own.environment, inv.Environment)}}
	const usualClasses = 16
	d.node.Classes, d.node.listed, d.node.files = make([]string, 0, usualClasses), make([]string, 0, usualClasses), make([]*file, 0, usualClasses)
	preamble, err := d.preamble(own, relative, pillar)
	if err != nil {
		return nil, err
	}
	for _, f := range append(preamble, own) {
		if d.node.Applications, err = d.walk(f, d.node.Applications); err != nil {
			return nil, err
		}
	}
	return d.node, nil
}

// preamble returns what comes before the node's own classes: mapped classes,
// the pillar if that is passed on, _reclass_, and the key named by scalar_parameters.
func (d *descent) preamble(own *file, relative string, pillar *data.Map) (files []*file, err error) {
	subject := d.node.Name
	if d.MappingsMatchPath {
		subject = strings.TrimSuffix(relative, path.Ext(relative))
	}
	first := new(file)
	for _, m := range d.mappings {
		classes, err := m.classesFor(subject)
		if err != nil {
			return nil, fmt.Errorf("class_mappings: %w", err)
		}
		first.classes = appendNew(first.classes, classes...)
	}
	if first.parameters, err = d.parseTop(pillar, "the pillar"); err != nil {
		return nil, err
	}
	files = append(files, first)
	if d.Automatic {
		short, _, _ := strings.Cut(d.node.Name, ".")
		automatic := data.NewMap("name", data.NewMap("full", d.node.Name, "short", short), "environment", d.node.Environment)
		files = append(files, &file{parameters: literal(data.NewMap("_reclass_", automatic), diag.Pos{File: "reclass itself"})})
	}
	if data.Truth(d.EarlyKey) {
		key := data.Str(d.EarlyKey)
		early := literal(data.NewMap(key, new(data.Map)), diag.Pos{File: own.path})
		if i := slices.IndexFunc(own.parameters.items, func(item *value) bool { return item.key == key }); i >= 0 {
			early = &value{kind: mapKind, items: own.parameters.items[i : i+1], dynamic: true}
		}
		files = append(files, &file{parameters: early})
	}
	return files, nil
}

// walk adds a file after the classes that it names, and returns the
// applications that result. A ~name reaches only those that this walk has collected.
func (d *descent) walk(f *file, applications []string) ([]string, error) {
	start := len(d.node.files)
	if len(d.open) == 0 {
		start = 0
	}
	pos := diag.Pos{File: cmp.Or(f.path, "class_mappings"), Line: f.classesLine}
	for _, written := range f.classes {
		if len(d.open) == 0 {
			d.settled = len(d.node.files)
		}
		name, err := d.className(written, d.node.files[start:], pos)
		if err != nil {
			return nil, err
		}
		inherited, err := d.walkClass(name, pos)
		if err != nil {
			return nil, err
		}
		applications = appendNew(applications, inherited...)
	}
	d.node.files = append(d.node.files, f)
	d.node.listed = appendNew(d.node.listed, f.classes...)
	return appendNew(without(applications, f.removed...), f.applications...), nil
}

func (d *descent) walkClass(name string, namedAt diag.Pos) ([]string, error) {
	if slices.Contains(d.node.Classes, name) {
		return nil, nil
	}
	if i := slices.Index(d.open, name); i >= 0 {
		return nil, diag.Errorf(namedAt, "classes form a loop: %s -> %s", strings.Join(d.open[i:], " -> "), name)
	}
	class, err := d.classFile(name, d.node.Environment)
	if err != nil {
		return nil, err
	}
	if class == nil {
		return nil, d.missingClass(name, namedAt)
	}
	d.open = append(d.open, name)
	applications, err := d.walk(class, nil)
	d.open = d.open[:len(d.open)-1]
	d.node.Classes = append(d.node.Classes, name)
	return applications, err
}

func (d *descent) missingClass(name string, namedAt diag.Pos) error {
	if found, err := d.skipMissing.Match(name); !d.SkipMissingClass || found == nil {
		return errors.Join(err, diag.Errorf(namedAt, "there is no class %s", name))
	}
	if d.WarnMissingClass {
		d.warnOnce("there is no class " + name + "; it is skipped")
	}
	return nil
}

// className resolves the references in a class name: from the classes named
// before it in the same file, or else from those that the node has finished.
func (d *descent) className(written string, siblings []*file, pos diag.Pos) (string, error) {
	if !d.hasMarks(written) {
		return written, nil
	}
	template, err := d.parseText(written, pos)
	if err != nil {
		return "", err
	}
	for _, files := range [][]*file{siblings, d.node.files[:d.settled]} {
		r := d.newResolver(files, "")
		var name string
		if name, err = r.text(template.pieces, pos); !isMissing(err) {
			return name, err
		}
	}
	return "", fmt.Errorf("%w; the class name %s sees only the classes before it", err, written)
}

// Outline returns what can be told of a node that cannot be evaluated: its classes
// and applications, its parameter "roster", and whether that is all of them.
func (inv *Inventory) Outline(name string) (names []string, roster data.Value, complete bool) {
	node, err := inv.descend(name, nil)
	if err != nil {
		return inv.readableClasses(name), nil, false
	}
	names = slices.Concat(node.Classes, node.Applications)
	r := inv.newResolver(node.files, node.Environment)
	for _, item := range r.parameters.items() {
		if item.key == "roster" {
			if roster, err = r.finishCell(item); err != nil || len(r.gaps) > 0 {
				return names, nil, false
			}
		}
	}
	return names, roster, true
}

// readableClasses returns the classes and applications that can be reached, of a node with a broken one.
func (inv *Inventory) readableClasses(name string) []string {
	own, _, err := inv.nodeFile(name)
	if err != nil {
		return nil
	}
	names := slices.Concat(own.classes, own.applications)
	for _, class := range own.classes {
		d := descent{Inventory: inv, node: &Node{Name: name, Environment: cmp.Or(own.environment, inv.Environment)}}
		applications, _ := d.walkClass(class, diag.Pos{}) // Node reports the fault
		names = slices.Concat(names, d.node.Classes, d.open, applications)
	}
	return names
}
