package saltclass

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// mergeMaps returns upper over lower, changing neither. Lists append, unless upper's starts with ^.
func mergeMaps(lower, upper *data.Map) *data.Map {
	merged := lower.Copy()
	for key, value := range upper.All() {
		switch incoming := value.(type) {
		case *data.Map:
			if below := lower.Map(key); below != nil || hasReplacement(incoming) {
				value = mergeMaps(below, incoming)
			}
		case *data.List:
			if replaces(incoming) {
				value = &data.List{Items: incoming.Items[1:]}
			} else if below, ok := lower.Get(key).(*data.List); ok {
				value = &data.List{Items: slices.Concat(below.Items, incoming.Items)}
			}
		}
		merged.Set(key, value)
	}
	return merged
}

func replaces(list *data.List) bool { return len(list.Items) > 0 && list.Items[0] == "^" }

func hasReplacement(m *data.Map) bool {
	for _, value := range m.All() {
		list, isList := value.(*data.List)
		if inner, isMap := value.(*data.Map); isList && replaces(list) || isMap && hasReplacement(inner) {
			return true
		}
	}
	return false
}

// expandReferences returns the pillars with each ${a:b} replaced. What has none stays shared.
func expandReferences(pillars *data.Map) (*data.Map, error) {
	e := expander{root: pillars}
	expanded, _ := e.value(pillars)
	return expanded.(*data.Map), e.err
}

type expander struct {
	root *data.Map
	open []string
	err  error
}

func (e *expander) value(v data.Value) (expanded data.Value, changed bool) {
	switch t := v.(type) {
	case string:
		if strings.Contains(t, "${") {
			return e.text(t), true
		}
	case *data.Map:
		m := t
		for key, inner := range t.All() {
			if inner, ok := e.value(inner); ok {
				if m == t {
					m = t.Copy()
				}
				m.Set(key, inner)
			}
		}
		return m, m != t
	case *data.List:
		list := t
		for i, item := range t.Items {
			if item, ok := e.value(item); ok {
				if list == t {
					list = &data.List{Items: slices.Clone(t.Items)}
				}
				list.Items[i] = item
			}
		}
		return list, list != t
	}
	return v, false
}

func (e *expander) text(text string) string {
	var out strings.Builder
	for e.err == nil {
		before, rest, opened := strings.Cut(text, "${")
		end := strings.IndexAny(rest, "}\n")
		if !opened || end < 0 {
			break
		}
		path := rest[:end]
		text = rest[end+1:]
		switch plain, escaped := strings.CutSuffix(before, `\`); {
		case rest[end] == '\n':
			out.WriteString(before + "${" + path + "\n")
		case escaped:
			out.WriteString(plain + "${" + path + "}")
		default:
			out.WriteString(before + e.reference(path))
		}
	}
	return out.String() + text
}

// reference returns the text at a path. One that is not there stays as written, since shell scripts use the same marks.
func (e *expander) reference(path string) string {
	var value data.Value = e.root
	for step := range strings.SplitSeq(path, ":") {
		m, _ := value.(*data.Map)
		var found bool
		if value, found = m.Lookup(step); !found {
			return "${" + path + "}"
		}
	}
	text, ok := value.(string)
	if !ok {
		e.err = fmt.Errorf("${%s} refers to %s, and saltclass can insert only text", path, data.TypeName(value))
		return ""
	}
	if start := slices.Index(e.open, path); start >= 0 {
		e.err = fmt.Errorf("references form a loop: %s -> %s", strings.Join(e.open[start:], " -> "), path)
		return ""
	}
	e.open = append(e.open, path)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	return e.text(text)
}
