package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Comparison says how a value is held against a pattern. Case never counts.
type Comparison int

// The comparisons.
const (
	ByGlob Comparison = iota
	ByRegexp
	Exactly
)

func parseKeyValue(kind, expression, delimiter string) (predicate, error) {
	delimiter = cmp.Or(delimiter, ":")
	if !strings.Contains(expression, delimiter) {
		return nil, malformed(expression, "expected KEY%sVALUE", delimiter)
	}
	source, variant, _ := strings.Cut(kind, "_")
	comparison := map[string]Comparison{"pcre": ByRegexp, "exact": Exactly}[variant]
	path := strings.Split(expression[:strings.LastIndex(expression, delimiter)], delimiter)
	return func(e evaluation) (bool, error) {
		if source == "pillar" {
			return comparison.Finds(e.Pillar, expression, delimiter), nil
		}
		if e.ask(Question{Grain: path}); e.GrainsUnknown || e.MoreGrains && !e.Grains.Has(path[0]) {
			return false, ErrUndecided
		}
		return comparison.Finds(e.Grains, expression, delimiter), nil
	}, nil
}

// Finds reports whether an expression such as a:b:pattern holds in a map. A pattern
// may contain the delimiter, so each place where the path could end is tried.
func (c Comparison) Finds(root *data.Map, expression, delimiter string) bool {
	for end := strings.LastIndex(expression, delimiter); end >= 0; end = strings.LastIndex(expression[:end], delimiter) {
		path, pattern := expression[:end], expression[end+len(delimiter):]
		if path == "*" {
			if root.Len() > 0 && c.inMap(root, expression) {
				return true
			}
		} else if value, ok := nested.Get(root, path, delimiter); ok && c.inValue(value, pattern) {
			return true
		}
	}
	return false
}

func (c Comparison) inValue(value data.Value, pattern string) bool {
	if m, ok := value.(*data.Map); ok {
		return m.Len() > 0 && c.inMap(m, pattern)
	}
	return slices.ContainsFunc(itemsOrSelf(value), func(item data.Value) bool {
		m, isMap := item.(*data.Map)
		return isMap && c.inMap(m, pattern) || c.holds(item, pattern)
	})
}

// inMap looks at the keys of a map and below them; after "*:", under every key.
func (c Comparison) inMap(m *data.Map, pattern string) bool {
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	holds := func(v data.Value) bool { return c.holds(v, pattern) }
	if pattern == "*" || m.Has(pattern) || slices.ContainsFunc(m.Keys(), holds) || c.Finds(m, pattern, ":") {
		return true
	}
	if !anyKey {
		return false
	}
	for _, value := range m.All() {
		if inner, ok := value.(*data.Map); ok {
			if c.inMap(inner, pattern) {
				return true
			}
		} else if slices.ContainsFunc(itemsOrSelf(value), holds) {
			return true
		}
	}
	return false
}

func (c Comparison) holds(value data.Value, pattern string) bool {
	text, pattern := strings.ToLower(data.Str(value)), strings.ToLower(pattern)
	switch c {
	case Exactly:
		return text == pattern
	case ByRegexp:
		// Cutting the expression at the wrong delimiter can leave half a pattern, which is no fault.
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false
		}
		found, _ := compiled.Match(text)
		return found != nil
	}
	return glob.Match(pattern, text)
}
