// Package yamlio reads and writes YAML with the types and layout that Salt gives it.
// It is the only importer of the YAML library, which it uses for syntax alone: the library
// types yes, 0644 and 12:30 otherwise than Salt, and what it writes is not what PyYAML does.
package yamlio

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// Dialect says how plain scalars and tags are read.
type Dialect int

// The dialects.
const (
	Salt     Dialect = iota // SLS files, config, rosters: maps are Ordered, repeated keys are errors
	Plain                   // PyYAML's safe_load (YAML 1.1), as reclass reads
	Yamlex                  // Salt with !aggregate and !reset
	Verbatim                // Salt, with each number and boolean as a [Spelled]
)

// An alias costs nothing to load, but whoever copies or prints the result pays for all that it stands for.
const (
	maxDepth         = 500
	maxAliasedValues = 1_000_000
	maxAliasedBytes  = 64 << 20
)

// Load parses one document. Map keys carry their lines. An error is a *diag.Error at name and a line of text.
// An alias yields the very map or list that its anchor does, as in Python.
func Load(name, text string, dialect Dialect) (data.Value, error) {
	if value, ok := loadSimple(text, dialect); ok {
		return value, nil
	}
	return loadAny(name, text, dialect)
}

func loadAny(name, text string, dialect Dialect) (data.Value, error) {
	root, err := parse(name, text)
	if root == nil {
		return nil, err
	}
	l := loader{name: name, dialect: dialect}
	value, err := l.value(root)
	if err != nil {
		return nil, err
	}
	return value, nil
}

type loader struct {
	name    string
	dialect Dialect
	anchors map[string]*anchor

	depth, deepest int
	total, aliased size
}

type size struct{ values, bytes int }

func (s *size) add(other size) {
	s.values += other.values
	s.bytes += other.bytes
}

type anchor struct {
	value    data.Value
	line     int
	size     size
	height   int
	finished bool
}

func (l *loader) errorf(n *yaml.Node, format string, args ...any) error {
	return diag.Errorf(diag.Pos{File: l.name, Line: n.Line}, format, args...)
}

func (l *loader) value(n *yaml.Node) (data.Value, error) {
	switch {
	case n.Kind == yaml.AliasNode:
		return l.alias(n)
	case n.Anchor != "":
		return l.anchored(n)
	}
	return l.build(n)
}

func (l *loader) anchored(n *yaml.Node) (data.Value, error) {
	if first, ok := l.anchors[n.Anchor]; ok {
		return nil, l.errorf(n, "the anchor &%s is already defined on line %d", n.Anchor, first.line)
	}
	if l.anchors == nil {
		l.anchors = map[string]*anchor{}
	}
	a := &anchor{line: n.Line}
	l.anchors[n.Anchor] = a
	before, deepest := l.total, l.deepest
	l.deepest = l.depth
	value, err := l.build(n)
	a.value, a.finished = value, true
	a.size = size{l.total.values - before.values, l.total.bytes - before.bytes}
	a.height = l.deepest - l.depth
	l.deepest = max(l.deepest, deepest)
	return value, err
}

func (l *loader) alias(n *yaml.Node) (data.Value, error) {
	a := l.anchors[n.Value]
	if a == nil || !a.finished {
		return nil, l.errorf(n, "the alias *%s is inside the value that it stands for", n.Value)
	}
	l.total.add(a.size)
	l.aliased.add(a.size)
	if l.aliased.values > maxAliasedValues || l.aliased.bytes > maxAliasedBytes {
		return nil, l.errorf(n, "aliases expand past the limit of %d values or %d MiB of text", maxAliasedValues, maxAliasedBytes>>20)
	}
	return a.value, l.reach(n, l.depth+a.height)
}

func (l *loader) reach(n *yaml.Node, depth int) error {
	if depth > maxDepth {
		return l.errorf(n, "nested deeper than the limit of %d levels", maxDepth)
	}
	l.deepest = max(l.deepest, depth)
	return nil
}

func tagOf(n *yaml.Node) string {
	if n.Style&yaml.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}

func (l *loader) build(n *yaml.Node) (data.Value, error) {
	l.total.add(size{1, len(n.Value)})
	tag := tagOf(n)
	if l.dialect == Yamlex && (tag == aggregateTag || tag == resetTag) {
		return l.yamlexValue(n)
	}
	if n.Kind == yaml.ScalarNode {
		if tag == "" && n.Style != 0 {
			return n.Value, nil
		}
		if l.dialect == Verbatim {
			return l.spelled(n, tag)
		}
		return l.scalar(n, tag)
	}
	return l.collection(n, tag)
}

func (l *loader) collection(n *yaml.Node, tag string) (data.Value, error) {
	l.depth++
	defer func() { l.depth-- }()
	if err := l.reach(n, l.depth); err != nil {
		return nil, err
	}
	isMap := n.Kind == yaml.MappingNode
	switch {
	case isMap && (tag == "" || tag == "!!map" || tag == "!!omap" && l.dialect != Plain):
		return l.mapping(n)
	case isMap && tag == "!!set":
		m, err := l.mapping(n)
		return data.NewList(m.Keys()...), err
	case !isMap && (tag == "" || tag == "!!seq"):
		return l.sequence(n)
	case !isMap && (tag == "!!omap" || tag == "!!pairs"):
		return l.pairs(n)
	}
	return nil, l.errorf(n, "the tag %s is unknown, or does not suit this value", tag)
}

func (l *loader) sequence(n *yaml.Node) (*data.List, error) {
	list := &data.List{Items: make([]data.Value, len(n.Content))}
	for i, child := range n.Content {
		var err error
		if list.Items[i], err = l.value(child); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (l *loader) pairs(n *yaml.Node) (data.Value, error) {
	list, err := l.sequence(n)
	if err != nil {
		return nil, err
	}
	for i, item := range list.Items {
		m, _ := item.(*data.Map)
		if m.Len() != 1 {
			return nil, l.errorf(n.Content[i], "each item of %s must be a map of one key", n.Tag)
		}
		key := m.Keys()[0]
		list.Items[i] = data.Tuple{key, m.Get(key)}
	}
	return list, nil
}

func (l *loader) mapping(n *yaml.Node) (*data.Map, error) {
	own := &data.Map{Ordered: l.dialect != Plain}
	var merged []*data.Map
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode, valueNode := n.Content[i], n.Content[i+1]
		if keyNode.Kind == yaml.ScalarNode && keyNode.Tag == "!!merge" {
			sources, err := l.mergeSources(valueNode)
			if err != nil {
				return nil, err
			}
			merged = append(merged, sources...)
		} else if err := l.entry(own, keyNode, valueNode); err != nil {
			return nil, err
		}
	}
	if merged == nil {
		return own, nil
	}
	m := &data.Map{Ordered: own.Ordered}
	for _, source := range merged {
		for key, value := range source.All() {
			// Salt moves an overridden key to where it is overridden; PyYAML leaves it in place.
			if l.dialect == Plain || l.dialect == Yamlex || !own.Has(key) {
				m.SetAt(key, value, source.Line(key))
			}
		}
	}
	m.Update(own)
	return m, nil
}

func (l *loader) entry(m *data.Map, keyNode, valueNode *yaml.Node) error {
	key, err := l.key(keyNode)
	if err != nil {
		return err
	}
	value, err := l.value(valueNode)
	if err != nil {
		return err
	}
	if l.dialect == Yamlex {
		value = yamlexEntry(m.Get(key), value, tagOf(keyNode))
	} else if l.dialect != Plain && m.Has(key) {
		return l.errorf(keyNode, "conflicting ID '%s': the key is already on line %d", data.Str(key), m.Line(key))
	}
	m.SetAt(key, value, keyNode.Line)
	return nil
}

func (l *loader) key(n *yaml.Node) (data.Value, error) {
	if n.Kind == yaml.ScalarNode && n.Value == "=" && n.Style == 0 && n.Anchor == "" {
		return n.Value, nil
	}
	if l.dialect == Yamlex && n.Kind == yaml.ScalarNode && tagOf(n) == aggregateTag {
		return l.scalar(n, "")
	}
	key, err := l.value(n)
	if err != nil {
		return nil, err
	}
	switch key.(type) {
	case *data.Map:
		return nil, l.errorf(n, "a map cannot be a key; is this a {{ template }} that was not rendered?")
	case *data.List:
		return nil, l.errorf(n, "a list cannot be a key")
	}
	return key, nil
}

// mergeSources returns the maps that a << key names, the weakest first.
func (l *loader) mergeSources(n *yaml.Node) ([]*data.Map, error) {
	value, err := l.value(n)
	if err != nil {
		return nil, err
	}
	items, isList := data.Items(value)
	if !isList {
		items = []data.Value{value}
	}
	var sources []*data.Map
	for _, item := range slices.Backward(items) {
		m, ok := item.(*data.Map)
		if !ok {
			return nil, l.errorf(n, "<< merges a map or a list of maps, not %s", data.TypeName(item))
		}
		sources = append(sources, m)
	}
	return sources, nil
}

// Unorder clears Ordered on every map in a loaded value, which gives what Salt loads outside an SLS file.
func Unorder(v data.Value) {
	if m, ok := v.(*data.Map); ok {
		m.Ordered = false
		for _, value := range m.All() {
			Unorder(value)
		}
	}
	items, _ := data.Items(v)
	for _, item := range items {
		Unorder(item)
	}
}
