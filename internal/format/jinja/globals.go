package jinja

import (
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/xssh/xssh/data"
)

func globals() map[string]Func {
	return map[string]Func{
		"range":  rangeOf,
		"lipsum": loremIpsum,
		"dict":   func(c *Call) Value { return c.FillMap(new(data.Map)) },
		"namespace": func(c *Call) Value {
			space := new(namespace)
			for name, value := range c.FillMap(new(data.Map)).All() {
				space.vars = append(space.vars, variable{name: c.Str(name), value: value})
			}
			return space
		},
		"cycler": func(c *Call) Value {
			if len(c.Args) == 0 {
				c.Failf("needs at least one value")
			}
			return &cycler{items: c.Rest()}
		},
		"joiner": func(c *Call) Value {
			c.Bind(0, "sep")
			var next Value = ""
			return &Function{Name: "joiner", Body: func(*Call) (now Value) {
				now, next = next, c.Arg(0, ", ")
				return now
			}}
		},
	}
}

func rangeOf(c *Call) Value {
	c.Bind(1, "start", "stop", "step")
	bounds := []int64{0, 0, 1}
	for i, given := range c.Args {
		n, ok := unbool(given).(int64)
		if !ok {
			c.Need("integers of at most 64 bits", given)
		}
		bounds[i] = n
	}
	if len(c.Args) == 1 {
		bounds[0], bounds[1] = 0, bounds[0]
	}
	return c.run.newRange(bounds[0], bounds[1], bounds[2])
}

func (r *run) newRange(start, stop, step int64) Value {
	if step == 0 {
		failf("the step of a range cannot be zero")
	}
	count := new(big.Int).Neg(toBig(arithmetic("//", arithmetic("-", start, stop), step)))
	size, _ := toIndex(data.From(count))
	if size > maxRange {
		failf("a range of %s is longer than the limit of %d", count, maxRange)
	}
	items := make([]Value, max(size, 0))
	r.makeItems(len(items))
	for i := range items {
		items[i] = start + int64(i)*step
	}
	return &series{kind: rangeKind, items: items, bounds: [3]int64{start, stop, step}}
}

type cycler struct {
	items []Value
	at    int
}

func (y *cycler) Repr() string    { return "<Cycler>" }
func (y *cycler) Names() []string { return []string{"current", "next", "reset"} }

func (y *cycler) Member(name string) (Value, bool) {
	switch name {
	case "current":
		return y.items[y.at], true
	case "next":
		return &Function{Name: name, Body: func(*Call) Value {
			item := y.items[y.at]
			y.at = (y.at + 1) % len(y.items)
			return item
		}}, true
	case "reset":
		return &Function{Name: name, Body: func(*Call) Value {
			y.at = 0
			return nil
		}}, true
	}
	return nil, false
}

func loremIpsum(c *Call) Value {
	c.Bind(0, "n", "html", "min", "max")
	vocabulary := strings.Fields("lorem ipsum dolor sit amet elit sed tempor ut labore et magna aliqua enim ad minim veniam quis")
	count, fewest := c.IntArg(0, 5), max(1, c.IntArg(2, 20))
	most := max(fewest+1, c.IntArg(3, 100))
	c.Reserve(product(most, count))
	var paragraphs []string
	for range count {
		words := make([]string, fewest+rand.IntN(most-fewest))
		for i := range words {
			words[i] = vocabulary[rand.IntN(len(vocabulary))]
		}
		paragraphs = append(paragraphs, capitalize(strings.Join(words, " "))+".")
	}
	if c.Flag(1, true) {
		return Markup("<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>")
	}
	return strings.Join(paragraphs, "\n\n")
}
