package yamlio

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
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
	return Aggregate(earlier, value)
}

// Aggregate merges as yamlex does: two values tagged !aggregate are joined,
// and otherwise the later one wins. It changes neither.
func Aggregate(earlier, later data.Value) data.Value {
	switch b := later.(type) {
	case *data.Map:
		a, ok := earlier.(*data.Map)
		if !ok {
			break
		}
		joined := b.Copy()
		if a.Aggregate && b.Aggregate {
			joined = a.Copy()
		}
		for key, value := range b.All() {
			joined.SetAt(key, Aggregate(a.Get(key), value), b.Line(key))
		}
		return joined
	case *data.List:
		a, ok := earlier.(*data.List)
		if !ok || !a.Aggregate || !b.Aggregate {
			break
		}
		joined := &data.List{Items: slices.Clone(a.Items), Aggregate: true}
		for _, item := range b.Items {
			if !slices.ContainsFunc(a.Items, func(known data.Value) bool { return data.Equal(known, item) }) {
				joined.Items = append(joined.Items, item)
			}
		}
		return joined
	}
	return later
}
