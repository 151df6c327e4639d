package data

import (
	"iter"
	"slices"
	"sync"
)

// Map is a dictionary that keeps insertion order. A key is anything but a list
// or a map, and keys that are [Equal] are one key.
//
// The zero value is an empty map, and a nil *Map reads as one. Any number of
// goroutines may read or copy a map while none changes it. To copy one, use
// [Map.Copy] or [Clone], not assignment.
type Map struct {
	entries []entry
	index   []int32 // see index.go; nil while a linear search is faster
	keyBits uint64  // see keyBit

	// Ordered marks a map parsed from an SLS file. Salt's YAML dumper keeps
	// the order of those and sorts all others.
	Ordered bool
	// Aggregate marks a map tagged !aggregate in YAML, which Salt's
	// merging strategy of that name joins to another such map.
	Aggregate bool
}

type entry struct {
	key, value Value
	line       int32
}

// lazy is a value that is computed once.
type lazy struct {
	once    sync.Once
	compute func() Value
	value   Value
}

func (l *lazy) get() Value {
	l.once.Do(func() { l.value, l.compute = l.compute(), nil })
	return l.value
}

func (e *entry) resolved() Value {
	if l, ok := e.value.(*lazy); ok {
		return l.get()
	}
	return e.value
}

// NewMap returns a map of alternating keys and values, each converted by [From].
// It panics if the last key has no value.
func NewMap(pairs ...any) *Map {
	m := MakeMap(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		m.Set(pairs[i], pairs[i+1])
	}
	return m
}

// MakeMap returns an empty map with room for that many keys.
func MakeMap(room int) *Map {
	if room != 1 {
		return &Map{entries: make([]entry, 0, room)}
	}
	// Each argument and requisite of a state is such a map, so it gets one allocation instead of two.
	single := new(struct {
		Map
		room [1]entry
	})
	single.entries = single.room[:0]
	return &single.Map
}

// Len returns the number of keys.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// Lookup returns the value of a key and whether the key is there.
func (m *Map) Lookup(key any) (Value, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].resolved(), true
	}
	return nil, false
}

// Get returns the value of a key, or nil if it is missing.
func (m *Map) Get(key any) Value {
	value, _ := m.Lookup(key)
	return value
}

// Has reports whether the key is there.
func (m *Map) Has(key any) bool { return m.find(key) >= 0 }

// Map returns the value of a key if that is a map, and otherwise nil,
// so calls can be chained: m.Map("db").Text("host").
func (m *Map) Map(key any) *Map {
	inner, _ := m.Get(key).(*Map)
	return inner
}

// Text returns the value of a key as [Str] prints it, or "" if it is missing or null.
func (m *Map) Text(key any) string {
	if value := m.Get(key); value != nil {
		return Str(value)
	}
	return ""
}

// Set stores a value, converted by [From]. A key that is already there keeps its place.
func (m *Map) Set(key, value any) { m.put(From(key), From(value)) }

// SetAt is [Map.Set] for a parser: it also records the line that the key is on, for [Map.Line].
func (m *Map) SetAt(key, value any, line int) {
	m.entries[m.put(From(key), From(value))].line = int32(line)
}

// SetLazy stores a value that is computed once, by whichever goroutine first reads it.
// Grains that are slow to find are stored so. [Map.Has], [Map.Keys] and copying
// do not read it; [Map.All], comparing and printing do.
func (m *Map) SetLazy(key string, compute func() Value) {
	m.put(key, &lazy{compute: compute})
}

// IsLazy reports whether the key was stored by [Map.SetLazy], read since or not.
// It computes nothing.
func (m *Map) IsLazy(key any) bool {
	i := m.find(key)
	if i < 0 {
		return false
	}
	_, ok := m.entries[i].value.(*lazy)
	return ok
}

// Line returns the line given to [Map.SetAt], or 0 if there was none.
func (m *Map) Line(key any) int {
	if i := m.find(key); i >= 0 {
		return int(m.entries[i].line)
	}
	return 0
}

// Update sets every key of other, as Python's dict.update does. Lazy values stay lazy.
func (m *Map) Update(other *Map) {
	if len(m.entries) < other.Len() {
		m.entries = slices.Grow(m.entries, other.Len())
	}
	for i := range other.Len() {
		e := other.entries[i]
		m.entries[m.put(e.key, e.value)].line = e.line
	}
}

// Delete removes a key and reports whether it was there.
func (m *Map) Delete(key any) bool {
	i := m.find(key)
	if i < 0 {
		return false
	}
	m.unindex(i)
	m.entries = slices.Delete(m.entries, i, i+1)
	return true
}

// Keys returns the keys in order, in a new slice.
func (m *Map) Keys() []Value {
	keys := make([]Value, m.Len())
	for i := range keys {
		keys[i] = m.entries[i].key
	}
	return keys
}

// All yields the keys and values in order. The loop may set keys, but must not delete any.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.entries[i].key, m.entries[i].resolved()) {
				return
			}
		}
	}
}

// Copy returns a map with the same keys that shares the values. See also [Clone].
func (m *Map) Copy() *Map {
	if m == nil {
		return new(Map)
	}
	copied := MakeMap(len(m.entries))
	copied.entries, copied.index, copied.keyBits = append(copied.entries, m.entries...), slices.Clone(m.index), m.keyBits
	copied.Ordered, copied.Aggregate = m.Ordered, m.Aggregate
	return copied
}

func (m *Map) put(key, value Value) int {
	if i := m.find(key); i >= 0 {
		m.entries[i].value = value
		return i
	}
	m.entries = append(m.entries, entry{key: key, value: value})
	if text, ok := key.(string); ok {
		m.keyBits |= keyBit(text)
	}
	m.indexLast()
	return len(m.entries) - 1
}
