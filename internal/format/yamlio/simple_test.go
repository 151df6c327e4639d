package yamlio

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

var simpleTexts = []string{
	"# a comment\n---\n/srv/a b:\n  file.managed:\n    - source: salt://a#b  # why\n    - mode: '0640'\n\n    - require:\n      - file: /srv\n",
	"a:\n- 1\n- - 0644\n  - -2.5\n-\n- b: ~\n  c:\n-\n  d: yes\ne:\n  text\n'f g' : \"h\\n\\\"i\\\\\"\n3: it's",
	"- context: {app: a, n: [1, 12:30, [], {}, ], conf: {\"k\": \"v\", 'é': 'it''s'}}\n- [http://a/b, -x, .5]\n",
	"a:\n  - b: |\n      one\n\n       # two\n        \n\n    c: |-\n     three\n # four\n  - |\n    five",
}

// describe shows all that a caller can tell of a value.
func describe(v data.Value) string {
	var parts []string
	switch v := v.(type) {
	case *data.Map:
		for key, value := range v.All() {
			parts = append(parts, fmt.Sprint(describe(key), "@", v.Line(key), ":", describe(value)))
		}
		return fmt.Sprint("map", v.Ordered, v.Aggregate, parts)
	case *data.List:
		for _, item := range v.Items {
			parts = append(parts, describe(item))
		}
		return fmt.Sprint("list", v.Aggregate, parts)
	}
	return fmt.Sprintf("%T(%#v)", v, v)
}

// compareReaders reports whether the simple reader took the text.
func compareReaders(t *testing.T, text string, dialect Dialect) bool {
	t.Helper()
	got, ok := loadSimple(text, dialect)
	if !ok {
		return false
	}
	if want, err := loadAny("", text, dialect); err != nil || describe(got) != describe(want) {
		t.Fatalf("%q in dialect %d:\n got %s\nwant %s, %v", text, dialect, describe(got), describe(want), err)
	}
	return true
}

func TestSimpleReaderAgreesWithTheLibrary(t *testing.T) {
	pieces := append(strings.Split("\n\n\n    ::--##''\"\"\\,[]{}?|>&*!%@`=.~a0\t\r\u0085\u00a0\u2028\ufeff\x7f", ""),
		": ", "- ", " #", "\n  ", "\n- ", "\n---\n", "\n...\n", "\n--- ", "|\n", "|-\n", "<<", "a: ", "\xff", strings.Repeat("k", 1020))
	random := rand.New(rand.NewPCG(1, 2))
	const rounds = 10_000
	for _, original := range simpleTexts {
		if !compareReaders(t, original, Salt) {
			t.Errorf("%q was left to the library", original)
		}
		taken := 0
		for round := range rounds {
			text := original
			for range 1 + random.IntN(3) {
				at := random.IntN(len(text) + 1)
				text = text[:at] + strings.Repeat(pieces[random.IntN(len(pieces))], random.IntN(3)) + text[min(len(text), at+random.IntN(3)):]
			}
			if compareReaders(t, text, Dialect(round%4)) {
				taken++
			}
		}
		if taken < rounds/20 {
			t.Errorf("only %d variants of %q were compared", taken, original)
		}
	}
}

func FuzzSimpleReader(f *testing.F) {
	for _, text := range simpleTexts {
		f.Add(text, uint8(Salt))
	}
	f.Fuzz(func(t *testing.T, text string, dialect uint8) { compareReaders(t, text, Dialect(dialect%4)) })
}
