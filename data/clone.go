package data

// Clone returns a copy of v that shares no map or list with it. One that occurs
// twice in v is copied twice. A lazy value stays lazy, and is computed once for both.
func Clone[T Value](v T) T {
	copied, _ := new(cloner).clone(v, 0).(T)
	return copied
}

// Tracking every container would slow the common case, so a cycle is only
// looked for at a depth that real data does not reach.
const trackCyclesBelow = 32

type cloner struct{ copies map[Value]Value }

func (c *cloner) clone(v Value, depth int) Value {
	switch t := v.(type) {
	case Tuple:
		return Tuple(c.cloneItems(t, depth))
	case *List:
		if known, ok := c.copies[v]; ok {
			return known
		}
		l := &List{Aggregate: t.Aggregate}
		c.remember(v, l, depth)
		l.Items = c.cloneItems(t.Items, depth)
		return l
	case *Map:
		if known, ok := c.copies[v]; ok {
			return known
		}
		m := t.Copy()
		c.remember(v, m, depth)
		for i := range m.entries {
			m.entries[i].value = c.clone(m.entries[i].value, depth+1)
		}
		return m
	case *lazy:
		return &lazy{compute: func() Value { return Clone(t.get()) }}
	}
	return v
}

func (c *cloner) cloneItems(items []Value, depth int) []Value {
	copied := make([]Value, len(items))
	for i, item := range items {
		copied[i] = c.clone(item, depth+1)
	}
	return copied
}

func (c *cloner) remember(original, copied Value, depth int) {
	if depth <= trackCyclesBelow {
		return
	}
	if c.copies == nil {
		c.copies = map[Value]Value{}
	}
	c.copies[original] = copied
}
