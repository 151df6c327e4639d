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

func TestShorten(t *testing.T) {
	for _, c := range []struct {
		text    string
		columns int
		want    string
	}{{"abcdef", 6, "abcdef"}, {"abcdefg", 6, "abc..."}, {"主机主机", 6, "主..."}, {"abc", 2, ".."}, {"e\u0301", 1, "e\u0301"}} {
		if got := Shorten(c.text, c.columns); got != c.want {
			t.Errorf("%q in %d columns gives %q, not %q", c.text, c.columns, got, c.want)
		}
	}
}
