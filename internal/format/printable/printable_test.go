package printable

import "testing"

func TestEscapes(t *testing.T) {
	for text, want := range map[string][2]string{
		"plain é":          {"plain é", "plain é"},
		"a\n\tb":           {"a\n\tb", `a\n b`},
		"\x1b[2J\r\x7f":    {`\x1b[2J\x0d\x7f`, `\x1b[2J\x0d\x7f`},
		"\xff\u009b\u202e": {`\xff\u009b\u202e`, `\xff\u009b\u202e`},
	} {
		if got := [2]string{Text(text), Line(text)}; got != want {
			t.Errorf("%q gives %q, not %q", text, got, want)
		}
	}
}
