package data

import (
	"hash/maphash"
	"math"
	"math/big"
	"math/bits"
	"reflect"
	"slices"
	"strings"
)

// A large Map finds keys in a hash table of places in its entries, counted from 1, with linear probing.
// A Go map would do, but maps are copied for every host and template, and this copies as one block.
const indexAbove = 16

var seed = maphash.MakeSeed()

func (m *Map) find(key any) int {
	if m == nil {
		return -1
	}
	if m.index != nil {
		return int(m.index[m.slotOf(key)]) - 1
	}
	if text, ok := key.(string); ok {
		if m.keyBits&keyBit(text) == 0 {
			return -1
		}
		for i := range m.entries {
			if other, ok := m.entries[i].key.(string); ok && other == text {
				return i
			}
		}
		return -1
	}
	id := identity(key)
	return slices.IndexFunc(m.entries, func(e entry) bool { return identity(e.key) == id })
}

// keyBit is the bit that a key sets in a map's keyBits. Most keys that a small map is asked for
// are missing, and this Bloom filter tells so without a search.
func keyBit(key string) uint64 {
	if key == "" {
		return 1
	}
	return 1 << ((uint(len(key))*11 + uint(key[len(key)/2])*3 + uint(key[len(key)-1])) % 64)
}

// slotOf returns the slot of the index that holds a key, or the free one where it belongs.
func (m *Map) slotOf(key any) int {
	id := identity(key)
	slot := m.home(id)
	for m.index[slot] != 0 && identity(m.entries[m.index[slot]-1].key) != id {
		slot = m.next(slot)
	}
	return slot
}

func (m *Map) home(id any) int   { return int(hash(id) & uint64(len(m.index)-1)) }
func (m *Map) next(slot int) int { return (slot + 1) & (len(m.index) - 1) }

// indexLast takes in the entry that was just added. The index is kept at most half full.
func (m *Map) indexLast() {
	from := len(m.entries) - 1
	if m.index == nil && from < indexAbove {
		return
	}
	if 2*len(m.entries) > len(m.index) {
		m.index, from = make([]int32, 2<<bits.Len(uint(cap(m.entries)))), 0
	}
	for i := from; i < len(m.entries); i++ {
		m.occupy(int32(i + 1))
	}
}

func (m *Map) occupy(place int32) {
	slot := m.home(identity(m.entries[place-1].key))
	for m.index[slot] != 0 {
		slot = m.next(slot)
	}
	m.index[slot] = place
}

// unindex takes out an entry that is about to be deleted.
func (m *Map) unindex(i int) {
	if m.index == nil {
		return
	}
	freed := m.slotOf(m.entries[i].key)
	m.index[freed] = 0
	// Those that had to step over it may now lie beyond a free slot.
	for slot := m.next(freed); m.index[slot] != 0; slot = m.next(slot) {
		place := m.index[slot]
		m.index[slot] = 0
		m.occupy(place)
	}
	for slot, place := range m.index {
		if int(place) > i {
			m.index[slot]--
		}
	}
}

func hash(id any) uint64 {
	switch id := id.(type) {
	case string:
		return maphash.String(seed, id)
	case composite:
		return maphash.String(seed, string(id))
	case Bytes:
		return maphash.String(seed, string(id))
	case int64:
		return maphash.Comparable(seed, id)
	case float64:
		return maphash.Comparable(seed, id)
	}
	return 0 // null, and the rare object of a template
}

type composite string

// identity returns a comparable value that is the same for keys that Python takes as one.
// Neither it nor scalarIdentity calls itself or From, which would have every key that is looked up copied to the heap.
func identity(key any) any {
	if tuple, ok := key.(Tuple); ok {
		return tupleIdentity(tuple)
	}
	return scalarIdentity(key)
}

func scalarIdentity(key any) any {
	switch k := key.(type) {
	case string, int64, Bytes:
		return key
	case []byte:
		return Bytes(k)
	case *big.Int:
		return wholeIdentity(k)
	}
	// Set converts a key such as a uint32, so looking it up must too.
	switch r := reflect.ValueOf(key); {
	case r.Kind() == reflect.String:
		return r.String()
	case r.Kind() == reflect.Bool && r.Bool():
		return int64(1)
	case r.Kind() == reflect.Bool:
		return int64(0)
	case r.CanInt():
		return r.Int()
	case r.CanUint():
		return wholeIdentity(new(big.Int).SetUint64(r.Uint()))
	case r.CanFloat():
		f := r.Float()
		if f != math.Trunc(f) || math.IsInf(f, 0) {
			return f
		}
		whole, _ := big.NewFloat(f).Int(nil)
		return wholeIdentity(whole)
	}
	return key
}

func wholeIdentity(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	return composite(n.String())
}

func tupleIdentity(tuple Tuple) composite {
	var b strings.Builder
	for _, item := range tuple {
		if inner, ok := item.(Tuple); ok {
			b.WriteString(string(tupleIdentity(inner)))
		} else if id, ok := scalarIdentity(item).(composite); ok {
			b.WriteString(string(id))
		} else {
			b.WriteString(Repr(scalarIdentity(item)))
		}
		b.WriteByte(',')
	}
	return composite("(" + b.String() + ")")
}
