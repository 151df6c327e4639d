package jsonio

import (
	"fmt"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/oracle"
)

func document(d oracle.Dice, depth int) string {
	text := func() string {
		return `"` + d.Text(4, "a", "B", "é", "😀", "/", `\/`, `\"`, `\\`, `\n`, `\b`, `\u0000`, `\u007f`, `\u2028`, `\u00E9`, "<", " ") + `"`
	}
	comma := d.Pick(",", ", ", "\r\n\t, ")
	switch kind := d.IntN(8); {
	case kind < 2 && depth < 3:
		return "[" + d.Some(3, comma, func() string { return document(d, depth+1) }) + "]"
	case kind < 4 && depth < 3:
		return "{" + d.Some(3, comma, func() string { return text() + d.Pick(":", " : ") + document(d, depth+1) }) + "}"
	case kind == 4:
		return d.Pick("null", "true", "false", "NaN", "Infinity", "-Infinity")
	case kind == 5:
		return d.Pick("", "-") + d.Pick("0", "7", "12", "9223372036854775808") + d.Pick("", "", ".0", ".125", ".1") + d.Pick("", "", "e3", "E-7", "e+16", "e999")
	}
	return text()
}

func TestLoadAgreesWithPython(t *testing.T) {
	oracle.Compare(t, oracle.Question{
		Name: "json_load", Asked: 10000, Recorded: 100,
		Generate: func(d oracle.Dice) string {
			text := []rune(document(d, 0))
			if at := d.IntN(len(text)); d.OneIn(3) {
				return string(text[:at]) + d.Pick("", ",", "0", "-", ".", "e", `"`, `\`, "\n", "]", "}", "+", "_") + string(text[at+d.IntN(2):])
			}
			return string(text)
		},
		Ours: func(text string) (string, error) {
			value, err := Load("", text)
			return data.Repr(value), err
		},
	})
}

func TestDumpAgreesWithPython(t *testing.T) {
	oracle.Compare(t, oracle.Question{
		Name: "json_dump", Asked: 10000, Recorded: 60,
		Generate: func(d oracle.Dice) string {
			return fmt.Sprintf(`[{"indent": %s, "sort_keys": %t, "ensure_ascii": %t}, %s]`, d.Pick("null", "0", "2", "-1"), d.OneIn(2), d.OneIn(2), document(d, 0))
		},
		Ours: func(input string) (string, error) {
			pair, err := Load("", input)
			if err != nil {
				return "", err
			}
			items, _ := data.Items(pair)
			options := items[0].(*data.Map)
			indent, multiline := options.Get("indent").(int64)
			return Dump(items[1], Style{Multiline: multiline, Indent: int(indent), SortKeys: options.Get("sort_keys") == true, ASCII: options.Get("ensure_ascii") == true})
		},
	})
}
