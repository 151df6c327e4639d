package yamlio

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

// Flow is PyYAML's default_flow_style.
type Flow int

// The styles.
const (
	Block     Flow = iota // False
	Inline                // True
	LeafsOnly             // None
)

// Style is how to lay a document out. The zero value is block style, indented by 2, 80 wide, in ASCII.
type Style struct {
	Flow          Flow
	Indent        int
	Width         int // negative for no wrapping
	AllowUnicode  bool
	KeepOrder     bool // sort_keys is false
	ExplicitStart bool // begin with ---
}

// Dump writes what Salt's safe_dump writes: Ordered maps keep their order and others are sorted.
// A map or list that occurs twice gets an anchor. Text that is not UTF-8 is written as binary.
func Dump(v data.Value, style Style) (string, error) {
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = math.MaxInt
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	d := dumper{page: page{style: style, afterSpace: true, inMargin: true}, shared: map[data.Value]*label{}}
	if err := d.survey(v, 0); err != nil {
		return "", err
	}
	if style.ExplicitStart {
		d.word("---")
	}
	d.node(v, place{indent: top})
	d.startLine(0)
	return d.out.String(), nil
}

type dumper struct {
	page
	shared map[data.Value]*label // every map and list; the label is nil for one that occurs once
	labels int
}

type label struct {
	name    string
	written bool
}

// place is where a value stands.
type place struct {
	indent    int // of the enclosing collection
	inFlow    bool
	inMap     bool
	simpleKey bool // a key that must stay on its line
}

const top = -1

// deeper returns the indentation for the further lines of a value.
func (d *dumper) deeper(at place) int { return max(at.indent, 0) + d.style.Indent }

// children returns a list's items, or a map's keys and values by turns.
func (d *dumper) children(v data.Value) (children []data.Value, isCollection bool) {
	m, ok := v.(*data.Map)
	if !ok {
		return data.Items(v)
	}
	var keys []data.Value
	if !m.Ordered && !d.style.KeepOrder {
		keys, ok = nested.SortedKeys(m)
	}
	children = make([]data.Value, 0, 2*m.Len())
	if keys == nil || !ok {
		for key, value := range m.All() {
			children = append(children, key, value)
		}
		return children, true
	}
	for _, key := range keys {
		children = append(children, key, m.Get(key))
	}
	return children, true
}

// survey labels what occurs twice, and refuses what YAML cannot hold.
func (d *dumper) survey(v data.Value, depth int) error {
	switch v.(type) {
	case nil, bool, int64, *big.Int, float64, string, data.Bytes:
		return nil
	case data.Tuple:
	case *data.Map, *data.List:
		if known, seen := d.shared[v]; seen {
			if known == nil {
				d.labels++
				d.shared[v] = &label{name: fmt.Sprintf("id%03d", d.labels)}
			}
			return nil
		}
		d.shared[v] = nil
	default:
		return fmt.Errorf("%s cannot be written as YAML", data.Repr(v))
	}
	if depth >= maxDepth {
		return fmt.Errorf("the value is nested deeper than the limit of %d levels", maxDepth)
	}
	children, _ := d.children(v)
	for _, child := range children {
		if err := d.survey(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumper) node(v data.Value, at place) {
	children, isCollection := d.children(v)
	if !isCollection {
		d.scalar(v, at)
		return
	}
	if _, isTuple := v.(data.Tuple); !isTuple && d.shared[v] != nil {
		l := d.shared[v]
		if l.written {
			d.word("*" + l.name)
			return
		}
		l.written = true
		d.word("&" + l.name)
	}
	_, isMap := v.(*data.Map)
	switch {
	case at.inFlow, len(children) == 0, d.style.Flow == Inline,
		d.style.Flow == LeafsOnly && !slices.ContainsFunc(children, needsBlock):
		d.flow(children, isMap, d.deeper(at))
	case at.indent == top:
		d.block(children, isMap, 0)
	case !isMap && at.inMap && !d.inMargin: // a list's dashes line up with its key
		d.block(children, isMap, at.indent)
	default:
		d.block(children, isMap, d.deeper(at))
	}
}

func needsBlock(v data.Value) bool {
	switch t := v.(type) {
	case *data.Map, *data.List, data.Tuple, data.Bytes:
		return true
	case string:
		return !utf8.ValidString(t)
	}
	return false
}

func (d *dumper) block(children []data.Value, isMap bool, indent int) {
	at := place{indent: indent, inMap: isMap}
	for i := 0; i < len(children); i++ {
		if d.startLine(indent); isMap {
			d.key(children[i], at, d.bullet, d.startLine)
			i++
		} else {
			d.bullet("-")
		}
		d.node(children[i], at)
	}
}

func (d *dumper) flow(children []data.Value, isMap bool, indent int) {
	brackets := "[]"
	if isMap {
		brackets = "{}"
	}
	d.word(brackets[:1])
	d.afterSpace = true
	at := place{indent: indent, inFlow: true}
	for i := 0; i < len(children); i++ {
		if i > 0 {
			d.put(",")
		}
		if d.wrap(indent); isMap {
			d.key(children[i], at, d.word, d.wrap)
			i++
		}
		d.node(children[i], at)
	}
	d.put(brackets[1:])
}

// key writes a key and its colon. One that does not fit on a line follows a ? and ends by breakLine.
func (d *dumper) key(key data.Value, at place, mark func(string), breakLine func(indent int)) {
	if at.simpleKey = fitsAsKey(key); at.simpleKey {
		d.node(key, at)
		d.put(":")
		return
	}
	mark("?")
	d.node(key, at)
	breakLine(at.indent)
	mark(":")
}
