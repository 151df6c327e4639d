package yamlio

import (
	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
)

// Spelled is a number or boolean with the text that it was read from, for
// where 010, 1.10 or no may be a name or a password.
type Spelled struct {
	Value data.Value
	Text  string
}

// Repr implements [data.Object].
func (s Spelled) Repr() string { return s.Text }

func (l *loader) spelled(n *yaml.Node, tag string) (data.Value, error) {
	value, err := l.scalar(n, tag)
	switch value.(type) {
	case nil, string, data.Bytes:
		return value, err
	}
	return Spelled{value, n.Value}, err
}

// Typed returns a copy of v as the Salt dialect would have read it.
func Typed(v data.Value) data.Value {
	switch t := v.(type) {
	case Spelled:
		return t.Value
	case *data.Map:
		typed := &data.Map{Ordered: t.Ordered}
		for key, value := range t.All() {
			typed.SetAt(Typed(key), Typed(value), t.Line(key))
		}
		return typed
	case *data.List:
		typed := new(data.List)
		for _, item := range t.Items {
			typed.Append(Typed(item))
		}
		return typed
	case data.Tuple: // an item of !!omap or !!pairs
		return data.Tuple{Typed(t[0]), Typed(t[1])}
	}
	return v
}
