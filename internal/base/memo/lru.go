package memo

import (
	"container/list"
	"sync"
)

// Cache keeps the values that were most recently used, up to a total size. It is safe for concurrent use; set Limit first.
// The usual libraries count entries, not bytes, and let goroutines compute one value side by side.
type Cache[K comparable, V any] struct {
	Limit int // on the sum of the sizes

	mu      sync.Mutex
	size    int
	entries map[K]*list.Element
	order   list.List // of *entry, the most recent first
}

type entry[K comparable, V any] struct {
	key   K
	size  int
	value func() V
}

// overhead is charged for each entry, so that very many small ones count too.
const overhead = 256

// Get returns the value of a key. If it is not there it is computed, once, however many goroutines ask.
func (c *Cache[K, V]) Get(key K, size int, compute func() V) V {
	return c.entry(key, size+overhead, compute).value()
}

func (c *Cache[K, V]) entry(key K, size int, compute func() V) *entry[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.order.MoveToFront(element)
		return element.Value.(*entry[K, V])
	}
	e := &entry[K, V]{key, size, sync.OnceValue(compute)}
	if size > c.Limit {
		return e
	}
	if c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	c.entries[key] = c.order.PushFront(e)
	for c.size += size; c.size > c.Limit; {
		oldest := c.order.Remove(c.order.Back()).(*entry[K, V])
		delete(c.entries, oldest.key)
		c.size -= oldest.size
	}
	return e
}
