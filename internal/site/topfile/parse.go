// Package topfile reads and matches top files, which states and pillar write the same way.
package topfile

import (
	"cmp"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/match"
)

// File is one rendered top file. Hosts may share it, so nothing in it is changed.
type File struct {
	Sections []Section

	includes   []string
	includePos diag.Pos
}

// Section is the targets of one saltenv.
type Section struct {
	Saltenv string
	Entries []*Entry
}

// Entry is one target and what it assigns.
type Entry struct {
	Target        string
	Matcher       string // empty for the default, compound
	Pos           diag.Pos
	Items         []Item
	Order         int  // pillar only
	IgnoreMissing bool // pillar only

	expression match.Expression
}

func (e *Entry) parseTarget() {
	e.expression = match.Parse(cmp.Or(e.Matcher, "compound"), e.Target, "")
}

// Item is one line below a target: an SLS name, or a subfilter.
type Item struct {
	Name      string
	Saltenv   string   // set if the item is written as "saltenv: name"
	Pos       diag.Pos // of its target
	Subfilter []*Entry
}

type parser struct{ pos func(line int) diag.Pos }

func (p parser) file(value data.Value) (*File, error) {
	file := new(File)
	if !data.Truth(value) {
		return file, nil
	}
	top, ok := value.(*data.Map)
	if !ok {
		return nil, diag.Errorf(p.pos(0), "a top file must be a map of environments, not %s", data.TypeName(value))
	}
	for key, body := range top.All() {
		pos := p.pos(top.Line(key))
		if key == "include" {
			if err := arg.Decode(&file.includes, body); err != nil {
				return nil, diag.Errorf(pos, "include %w", err)
			}
			file.includePos = pos
			continue
		}
		entries, err := p.entries(data.Str(key), pos, body)
		if err != nil {
			return nil, err
		}
		file.Sections = append(file.Sections, Section{Saltenv: data.Str(key), Entries: entries})
	}
	return file, nil
}

func (p parser) entries(owner string, pos diag.Pos, body data.Value) ([]*Entry, error) {
	targets, ok := body.(*data.Map)
	if !ok {
		return nil, diag.Errorf(pos, "%q must hold a map of targets, not %s", owner, data.TypeName(body))
	}
	entries := make([]*Entry, 0, targets.Len())
	for target, value := range targets.All() {
		entry := &Entry{Target: data.Str(target), Pos: p.pos(targets.Line(target))}
		items, ok := data.Items(value)
		if !ok {
			return nil, diag.Errorf(entry.Pos, "the target %q must hold a list of SLS names, not %s", entry.Target, data.TypeName(value))
		}
		for _, item := range items {
			if err := p.addItem(entry, item); err != nil {
				return nil, err
			}
		}
		entry.parseTarget()
		entries = append(entries, entry)
	}
	return entries, nil
}

func (p parser) addItem(entry *Entry, item data.Value) error {
	switch t := item.(type) {
	case nil:
	case string:
		if t == "" {
			return diag.Errorf(entry.Pos, "the target %q has an empty SLS name", entry.Target)
		}
		entry.Items = append(entry.Items, Item{Name: t, Pos: entry.Pos})
	case *data.Map:
		for key, value := range t.All() {
			if err := p.addOption(entry, data.Str(key), value); err != nil {
				return err
			}
		}
	default:
		return diag.Errorf(entry.Pos, "the target %q has %s where an SLS name should be; put the name in quotes", entry.Target, data.TypeName(item))
	}
	return nil
}

func (p parser) addOption(entry *Entry, key string, value data.Value) (err error) {
	item := Item{Pos: entry.Pos}
	switch key {
	case "match":
		entry.Matcher = data.Str(value)
	case "order":
		entry.Order, _ = strconv.Atoi(data.Str(value)) // what is no number counts as 0, as in Salt
		if number, ok := value.(float64); ok {
			entry.Order = int(number)
		}
	case "ignore_missing":
		entry.IgnoreMissing = entry.IgnoreMissing || data.Truth(value)
	case "subfilter":
		item.Subfilter, err = p.entries(key, entry.Pos, value)
		if len(item.Subfilter) > 0 {
			entry.Items = append(entry.Items, item)
		}
	default:
		if value == nil {
			return diag.Errorf(entry.Pos, "the target %q has a colon after the SLS name %q", entry.Target, key)
		}
		item.Saltenv, item.Name = key, data.Str(value)
		entry.Items = append(entry.Items, item)
	}
	return err
}
