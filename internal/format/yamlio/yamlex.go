package yamlio

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

const (
	aggregateTag = "!aggregate"
	resetTag     = "!reset"
)

func (l *loader) yamlexValue(n *yaml.Node) (data.Value, error) {
	read := l.collection
	if n.Kind == yaml.ScalarNode {
		read = l.scalar
	}
	value, err := read(n, "")
	if err != nil || n.Tag == resetTag {
		return value, err
	}
	return markAggregate(value), nil
}

func markAggregate(v data.Value) data.Value {
	switch t := v.(type) {
	case nil:
		return &data.List{Aggregate: true}
	case *data.Map:
		m := t.Copy()
		m.Aggregate = true
		return m
	case *data.List:
		return &data.List{Items: slices.Clone(t.Items), Aggregate: true}
	}
	return &data.List{Items: []data.Value{v}, Aggregate: true}
}

// yamlexEntry returns what a key holds once value follows earlier, which is nil the first time.
func yamlexEntry(earlier, value data.Value, keyTag string) data.Value {
	switch keyTag {
	case resetTag:
		return value
	case aggregateTag:
		value = markAggregate(value)
	}
	return nested.Merge(data.NewMap("", earlier), data.NewMap("", value), nested.Aggregate, false).Get("")
}
