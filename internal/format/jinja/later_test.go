package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

// Putting calls off changes neither the text, its lines, the error, nor which calls are made.
func TestWhatIsPutOffRendersTheSame(t *testing.T) {
	for text, wantPutOff := range map[string]int{
		"a\n{{ f('x\ny') }}{{ f('') }}{{ f([1]) }}\n{% do f(2) %}b\n{{ f(3) }}":               5,
		"{% for i in [1, 2] %}\n{{ f(f(i)) }}\n{% endfor %}\n{% include 'row' %}\n{{ f(3) }}": 3,
		"{% macro m() %}{{ f(1) }}{% do f(2) %}{% endmacro %}{{ m()|length }}{{ m() }}":       2,
		"{% set s %}{{ f(1) }}{% endset %}{{ s }}{{ f(2)|string }}{% if f(3) %}y{% endif %}":  0,
		"{% autoescape true %}{{ f('<') }}{% endautoescape %}":                                0,
		"{% extends 'base' %}{% do f(1) %}{% block b %}{{ f(2) }}{% endblock %}":              2,
		"{{ f(1) }}\n{{ f('fail') }}\n{{ f(2) }}\n{{ 1 // 0 }}":                               3,
		"{% macro m() %}\n{% do f('fail') %}{% endmacro %}\n{{ m() }}\n{{ f(f(1)) }}":         1,
		"{{ f(1) }}\n{{ 1 // 0 }}\n{{ f(2) }}":                                                1,
	} {
		putOff := 0
		observe := func(waits bool) (seen []string) {
			f := &Function{Name: "f", Body: func(c *Call) Value {
				given := c.Args[0]
				work := Later(func() (Value, error) {
					if seen = append(seen, data.Repr(given)); given == "fail" {
						return nil, errors.New("refused")
					}
					return given, nil
				})
				if waits && c.MayWait() {
					putOff++
					return work
				}
				c.Settle()
				value, err := work()
				if err != nil {
					c.Fail(err)
				}
				return value
			}}
			result, err := (&Engine{Loader: load}).Render(t.Context(), Source{Name: "t", Text: text}, data.NewMap("f", f))
			if err != nil {
				return append(seen, err.Error())
			}
			for i, line := range slices.Collect(strings.Lines(result.Text)) {
				seen = append(seen, fmt.Sprint(result.Pos(i+1), line))
			}
			return seen
		}
		if diff := cmp.Diff(observe(false), observe(true)); diff != "" || putOff != wantPutOff {
			t.Errorf("%q put off %d calls, want %d (-at once +put off):\n%s", text, putOff, wantPutOff, diff)
		}
	}
}
