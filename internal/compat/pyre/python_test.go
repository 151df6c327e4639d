package pyre

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/oracle"
)

func pattern(d oracle.Dice, depth int) string {
	item := func() string {
		repeat := ""
		if d.OneIn(3) {
			repeat = d.Pick("*", "+", "?", "*?", "+?", "??", "{2}", "{,2}", "{1,}", "{1,2}?")
		}
		switch kind := d.IntN(14); {
		case kind < 3 && depth < 2:
			return d.Pick("(", "(", "(", "(?:", "(?P<n>", "(?i:", "(?s-i:", "(?>") + pattern(d, depth+1) + d.Pick("a", "b", `\w`, ".", "", "") + ")" + repeat
		case kind == 3 && depth < 2:
			return d.Pick("(", "(?=", "(?!") + pattern(d, depth+1) + ")"
		case kind == 4:
			return d.Pick("^", "$", `\A`, `\Z`, `\b`, `\B`, "(?<=a)", `(?<!\s)`, "(?#c)b", `\s*+`, "a++")
		case kind == 5:
			return d.Pick("[", "[^") + d.Pick("a", "]", "-", "A-Z", `\w`, `\S`, "é") + d.Text(2, "b", "0-9", `\d`, `\W`, `\s`, `\D`, "[", `\]`, `\n`, `\b`, "^", ".") + d.Pick("]", "]", "-]") + repeat
		case kind == 6 && d.OneIn(3):
			return d.Pick(`\1`, `(?P=n)`, `(?(1)a|b)`, "{", "{}", "}", "]", `\q`, "(", "[", `\101`, `\0`, `\x61`, `\u00e9`, `\é`, "#")
		case kind < 9:
			return d.Pick(".", `\w`, `\W`, `\d`, `\D`, `\s`, `\S`) + repeat
		}
		return d.Pick("a", "a", "b", "B", "1", "é", "É", `\ `, `\n`, `\.`, "-", "😀") + repeat
	}
	text := item() + d.Some(2, "", item)
	if d.OneIn(5) {
		text += "|" + d.Some(2, "", item)
	}
	return text
}

func answer(input string) (string, error) {
	var q [3]string
	if err := json.Unmarshal([]byte(input), &q); err != nil {
		return "", err
	}
	r, err := Compile(q[0], 0)
	if err != nil {
		return "", err
	}
	m, err := r.Match(q[2])
	if err != nil {
		return "", err
	}
	var found data.Value
	if m != nil {
		found = data.From(append([]any{q[2][m.Start:m.End]}, m.Groups()...))
	}
	pieces, splitErr := r.Split(q[2], 0)
	replaced, count, subErr := r.Sub(q[1], q[2], 0)
	return data.Repr(data.NewList(found, pieces, data.Tuple{replaced, int64(count)})), errors.Join(splitErr, subErr)
}

func TestAgreesWithPython(t *testing.T) {
	oracle.Compare(t, oracle.Question{Name: "regexp", Asked: 30000, Recorded: 200, Ours: answer, Generate: func(d oracle.Dice) string {
		replacement := `<\g<0>>`
		if d.OneIn(5) {
			replacement = d.Text(3, "x", `\1`, `\g<n>`, `\n`, `\\`, `\.`, "$1", `\0`, `\101`, `\d`, "1")
		}
		return oracle.JSON([]string{
			d.Pick("", "", "", "", "(?i)", "(?m)", "(?s)", "(?a)", "(?ai)", "(?x) ") + pattern(d, 0), replacement,
			d.Text(8, "a", "a", "a", "b", "b", "A", "B", "1", " ", "\n", "\r", "é", "É", "²", "\u0301", "\x1c", "-", ".", "_", "😀"),
		})
	}})
}
