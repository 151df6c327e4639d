package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true}, {"", "a", false}, {"web*", "web1", true}, {"web*", "Web1", false},
		{"a*c", "a/b/c", true}, {"a*b*c", "abxbc", true}, {"a*b*c", "abxb", false}, {"?", "é", true},
		{"web[1-3]", "web2", true}, {"web[!1-3]", "web2", false}, {"web[!1-3]", "web7", true},
		{"[]]", "]", true}, {"[!]]", "]", false}, {"[a-]", "-", true}, {"[z-a]", "m", false},
		{"a[", "a[", true}, {"[]", "[]", true}, {"[^a]", "b", false}, {`a\*`, `a\b`, true},
	} {
		if got := Match(c.pattern, c.text); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}
