package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/xssh/xssh/data"
)

const (
	// MaxDepth is how deeply values may nest.
	MaxDepth = 200
	// itemWeight is roughly the memory that one decoded item takes beyond its text.
	itemWeight = 48
	// Printing an integer takes quadratic time.
	maxIntegerDigits = 10_000
)

var (
	// ErrTooLarge means that a message, or all messages together, outweigh a limit.
	ErrTooLarge = errors.New("too much data")
	// ErrTooDeep means that a value nests deeper than MaxDepth, or contains itself.
	ErrTooDeep = fmt.Errorf("data is nested more than %d levels deep", MaxDepth)

	errMalformed = errors.New("malformed message")
)

// coder encodes or decodes, so that one method of a message describes both.
// Both directions count the same weight, so a sender knows what will be refused.
// After the first fault it does nothing.
type coder struct {
	decoding bool
	out      []byte
	in       string
	room     int // the weight that is still allowed
	err      error
}

func (c *coder) fail(err error) {
	if c.err == nil {
		c.err, c.in = err, ""
	}
}

func (c *coder) weigh(weight int) bool {
	if weight > c.room {
		c.fail(ErrTooLarge)
	} else {
		c.room -= weight
	}
	return c.err == nil
}

func (c *coder) uint(n *uint64) {
	if !c.decoding {
		c.out = binary.AppendUvarint(c.out, *n)
		return
	}
	value, size := binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	if size <= 0 {
		c.fail(errMalformed)
		return
	}
	*n, c.in = value, c.in[size:]
}

func number[T ~int | ~int64 | ~uint8 | ~uint32](c *coder, n *T) {
	zigzag := uint64(int64(*n)<<1 ^ int64(*n)>>63)
	c.uint(&zigzag)
	if c.decoding {
		*n = T(int64(zigzag>>1) ^ -int64(zigzag&1))
	}
}

func (c *coder) flag(b *bool) {
	var n uint64
	if *b {
		n = 1
	}
	if c.uint(&n); c.decoding {
		*b = n != 0
	}
}

// count codes how many things follow, and pays for them before any is allocated.
func (c *coder) count(n, weightEach int) int {
	wide := uint64(n)
	c.uint(&wide)
	switch {
	case c.decoding && wide > uint64(len(c.in)):
		c.fail(errMalformed)
	case wide > uint64(c.room/weightEach):
		c.fail(ErrTooLarge)
	case c.weigh(int(wide) * weightEach):
		return int(wide)
	}
	return 0
}

func (c *coder) text(s *string) {
	n := c.count(len(*s), 1)
	if c.decoding {
		*s, c.in = c.in[:n], c.in[n:]
	} else {
		c.out = append(c.out, (*s)[:n]...)
	}
}

func each[T any](c *coder, items *[]T, code func(*T)) {
	n := c.count(len(*items), itemWeight)
	if c.decoding && n > 0 {
		*items = make([]T, n)
	}
	for i := 0; i < n && c.err == nil; i++ {
		code(&(*items)[i])
	}
}

func (c *coder) texts(items *[]string) { each(c, items, c.text) }

const (
	tagNull uint8 = iota
	tagFalse
	tagTrue
	tagInt
	tagBigInt
	tagFloat
	tagText
	tagBytes
	tagTuple
	tagList
	tagMap
)

func (c *coder) value(v *data.Value) {
	if c.decoding {
		*v = c.readValue(0)
	} else {
		c.writeValue(*v, 0)
	}
}

// optionalMap keeps nil apart from empty.
func (c *coder) optionalMap(m **data.Map) {
	present := *m != nil
	if c.flag(&present); present {
		c.dict(m)
	}
}

// dict decodes to a map that is never nil.
func (c *coder) dict(m **data.Map) {
	if c.decoding {
		*m = c.readMap(0)
	} else {
		c.writeMap(*m, 0)
	}
}

func (c *coder) writeValue(v data.Value, depth int) {
	if depth > MaxDepth {
		c.fail(ErrTooDeep)
	}
	if c.err != nil {
		return
	}
	tag := func(t uint8) { number(c, &t) }
	switch v := v.(type) {
	case nil:
		tag(tagNull)
	case bool:
		if v {
			tag(tagTrue)
		} else {
			tag(tagFalse)
		}
	case int64:
		tag(tagInt)
		number(c, &v)
	case *big.Int:
		digits := v.String()
		if len(digits) > maxIntegerDigits {
			c.fail(ErrTooLarge)
		}
		tag(tagBigInt)
		c.text(&digits)
	case float64:
		bits := math.Float64bits(v)
		tag(tagFloat)
		c.uint(&bits)
	case string:
		tag(tagText)
		c.text(&v)
	case data.Bytes:
		tag(tagBytes)
		c.text((*string)(&v))
	case data.Tuple:
		tag(tagTuple)
		c.writeItems(v, depth)
	case *data.List:
		tag(tagList)
		c.flag(&v.Aggregate)
		c.writeItems(v.Items, depth)
	case *data.Map:
		tag(tagMap)
		c.writeMap(v, depth)
	default:
		c.fail(fmt.Errorf("%s is not plain data and cannot be sent", data.Repr(v)))
	}
}

func (c *coder) writeItems(items []data.Value, depth int) {
	each(c, &items, func(item *data.Value) { c.writeValue(*item, depth+1) })
}

func (c *coder) writeMap(m *data.Map, depth int) {
	if m == nil {
		m = new(data.Map)
	}
	c.weigh(itemWeight)
	c.flag(&m.Ordered)
	c.flag(&m.Aggregate)
	c.count(m.Len(), 2*itemWeight)
	for key, value := range m.All() {
		if c.err != nil {
			return
		}
		line := m.Line(key)
		c.writeValue(key, depth+1)
		c.writeValue(value, depth+1)
		number(c, &line)
	}
}

func (c *coder) readValue(depth int) data.Value {
	if depth > MaxDepth {
		c.fail(ErrTooDeep)
	}
	var tag uint8
	var text string
	switch number(c, &tag); tag {
	case tagNull:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		var n int64
		number(c, &n)
		return n
	case tagBigInt:
		if c.text(&text); len(text) <= maxIntegerDigits {
			if n, ok := new(big.Int).SetString(text, 10); ok {
				return data.From(n)
			}
		}
	case tagFloat:
		var bits uint64
		c.uint(&bits)
		return math.Float64frombits(bits)
	case tagText:
		c.text(&text)
		return text
	case tagBytes:
		c.text(&text)
		return data.Bytes(text)
	case tagTuple:
		return data.Tuple(c.readItems(depth))
	case tagList:
		l := new(data.List)
		c.flag(&l.Aggregate)
		l.Items = c.readItems(depth)
		return l
	case tagMap:
		return c.readMap(depth)
	}
	c.fail(errMalformed)
	return nil
}

func (c *coder) readItems(depth int) (items []data.Value) {
	each(c, &items, func(item *data.Value) { *item = c.readValue(depth + 1) })
	return items
}

func (c *coder) readMap(depth int) *data.Map {
	var ordered, aggregate bool
	c.weigh(itemWeight)
	c.flag(&ordered)
	c.flag(&aggregate)
	size := c.count(0, 2*itemWeight)
	m := data.MakeMap(size)
	m.Ordered, m.Aggregate = ordered, aggregate
	for range size {
		var line int
		key := c.readValue(depth + 1)
		value := c.readValue(depth + 1)
		if number(c, &line); !usableAsKey(key) {
			c.fail(errMalformed)
		}
		if c.err != nil {
			break
		}
		m.SetAt(key, value, line)
	}
	return m
}

func usableAsKey(v data.Value) bool {
	switch v := v.(type) {
	case *data.List, *data.Map:
		return false
	case data.Tuple:
		for _, item := range v {
			if !usableAsKey(item) {
				return false
			}
		}
	}
	return true
}
