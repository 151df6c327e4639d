// Package pyrand draws the numbers that Python's random module draws from a
// seed, so that a cron minute derived from a host's id stays what it was.
// math/rand has no Mersenne Twister, and Python's seeding and drawing must match too.
package pyrand

import (
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/xssh/xssh/data"
)

// Rand is a generator for one goroutine.
type Rand struct{ next func() uint32 }

// New returns a generator for a seed: an integer, text or bytes. With nil it is unpredictable.
func New(seed data.Value) (Rand, error) {
	number := new(big.Int)
	switch s := seed.(type) {
	case nil:
		return Rand{rand.Uint32}, nil
	case int64:
		number.SetInt64(s)
	case *big.Int:
		number = s
	case data.Bytes:
		return New(string(s))
	case string:
		sum := sha512.Sum512([]byte(s))
		number.SetBytes(append([]byte(s), sum[:]...))
	default:
		return Rand{}, fmt.Errorf("the seed must be an integer or text, not %s", data.TypeName(seed))
	}
	var key []uint32
	for word := range slices.Chunk(number.FillBytes(make([]byte, 4*max(1, (number.BitLen()+31)/32))), 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	return Rand{newTwister(key).next}, nil
}

// Below returns a number from 0 up to but without n, which must be positive.
func (r Rand) Below(n uint64) uint64 {
	for size := bits.Len64(n); ; {
		drawn := uint64(r.next() >> max(0, 32-size))
		if size > 32 {
			drawn |= uint64(r.next()>>(64-size)) << 32
		}
		if drawn < n {
			return drawn
		}
	}
}

// Sample returns count of the items, from none to all, in random order.
func (r Rand) Sample(items []data.Value, count int) []data.Value {
	// Python's two methods draw differently, and it picks one by this estimate of a set's size.
	setSize := 21
	if count > 5 {
		table := 1
		for table < 3*count {
			table *= 4
		}
		setSize += table
	}
	picked := make([]data.Value, 0, count)
	if len(items) <= setSize {
		for pool := slices.Clone(items); len(picked) < count; pool = pool[:len(pool)-1] {
			i := r.Below(uint64(len(pool)))
			picked, pool[i] = append(picked, pool[i]), pool[len(pool)-1]
		}
	}
	for taken := map[uint64]bool{}; len(picked) < count; {
		if i := r.Below(uint64(len(items))); !taken[i] {
			picked, taken[i] = append(picked, items[i]), true
		}
	}
	return picked
}

// twister is the Mersenne Twister, MT19937.
type twister struct {
	state [624]uint32
	at    int
}

func newTwister(key []uint32) *twister {
	t := new(twister)
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < len(s); i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i, rounds := 1, max(len(s), len(key))
	for round := range rounds + len(s) - 1 {
		if j := round % len(key); round < rounds {
			s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		} else {
			s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		}
		if i++; i == len(s) {
			s[0], i = s[i-1], 1
		}
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	s, i := &t.state, t.at
	t.at = (i + 1) % len(s)
	y := s[i]&(1<<31) | s[t.at]&(1<<31-1)
	s[i] = s[(i+397)%len(s)] ^ y>>1 ^ y&1*0x9908b0df
	y = s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
