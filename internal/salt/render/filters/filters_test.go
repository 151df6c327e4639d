package filters

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/test/oracle"
)

// What the filters return is compared with Salt in package render.

type noHost struct{}

func (noHost) Call(*jinja.Call, string, arg.List) data.Value { return nil }

func TestOddArgumentsAreErrorsNotPanics(t *testing.T) {
	engine := jinja.Engine{Library: Library(), Host: noHost{}}
	dice := oracle.Dice{Rand: rand.New(rand.NewPCG(1, 2))}
	odd := func() string {
		return dice.Pick("none", "0", "(-1)", "2", "1.5", "(-10**30)", "true", "''", "'é:0'", "'%'", "'{'", "'a'.encode()", "('a'|safe)",
			"[]", "[none, [1]]", "()", "((1, 2),)", "{}", "{'a': {} }", "nope", "range(2)", "([1]|select)", "('ab'|unique)", "dict")
	}
	for _, name := range slices.Sorted(maps.Keys(engine.Library.Filters)) {
		for range 60 {
			text := "{{ " + odd() + "|" + name + "(" + dice.Some(3, ", ", odd) + ") }}"
			if _, err := engine.Render(t.Context(), jinja.Source{Text: text}, nil); err != nil && strings.Contains(err.Error(), "a bug in xssh") {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}
