package pyre

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSub(t *testing.T) {
	for _, c := range []struct {
		pattern           string
		flags             Flags
		replacement, text string
		count             int
		want              string
	}{
		{`(?P<key>\w+)=(\d+)`, 0, `\2=\g<key>\g<1>0`, "a=1 b=2", 1, "1=aa0 b=2"},
		{`^port .*$`, Multiline | IgnoreCase, "port 2", "caf\xe9\nPort 1\n\xff\xfeé", 0, "caf\xe9\nport 2\n\xff\xfeé"},
		{`(.)x`, 0, `\1\1`, "é\xe9x", 0, "é\xe9\xe9"},
		{Escape("\xe9 [a]"), Verbose, "\xff", "\xe8 [a]\xe9 [a]\ufffd [a]", 0, "\xe8 [a]\xff\ufffd [a]"},
		{`x*`, 0, "-", "axb", 0, "-a--b-"},
		{`a$`, 0, "b", "a\na\n", 0, "a\nb\n"},
		{"a # one\n [ ]b", Verbose, "", "a b", 0, ""},
		{`a`, 0, "b", "a", -1, "a"},
		{`a`, 0, `\2`, "", 0, "invalid replacement text: there is no group '2'"},
		{`*a`, 0, "", "", 0, "invalid regular expression '*a': * has nothing before it to repeat"},
		{`a(?i)`, 0, "", "", 0, "invalid regular expression 'a(?i)': flags such as (?i) must stand at the start"},
		{`a`, 4, "", "", 0, "invalid regular expression 'a': the flag 4 is not supported"},
	} {
		var got string
		r, err := Compile(c.pattern, c.flags)
		if err == nil {
			got, _, err = r.Sub(c.replacement, c.text, c.count)
		}
		if err != nil {
			got = err.Error()
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%q: %s", c.pattern, diff)
		}
	}
}

func TestMatchHasByteOffsetsAndNames(t *testing.T) {
	r, err := Compile(`(?P<word>é+)(x)?`, 0)
	if err != nil {
		t.Fatal(err)
	}
	m, err := r.Search("😀\xfféé!")
	if err != nil || m == nil {
		t.Fatal(m, err)
	}
	word, _ := m.Named("word")
	if diff := cmp.Diff([]any{5, 9, "éé", []any{"éé", nil}}, []any{m.Start, m.End, word, m.Groups()}); diff != "" {
		t.Error(diff)
	}
}

func shortenTimeLimit(t testing.TB) {
	usual := timeLimit
	timeLimit = 50 * time.Millisecond
	t.Cleanup(func() { timeLimit = usual })
}

func TestEndlessBacktrackingStopsWithoutQuotingTheText(t *testing.T) {
	shortenTimeLimit(t)
	r, err := Compile(`(a|aa)+$`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.Search(strings.Repeat("a", 200) + "secret"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func FuzzSub(f *testing.F) {
	shortenTimeLimit(f)
	f.Add(`(?i)(?P<n>[^\W\d]+)\s*(?(n)=|:)(?P=n){,2}?\b|\x41*+`, "ab = AB\xff")
	f.Add(`(?x) (?<!a) ^ (b|\1) # c`, `\g<1>\0`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		literal, err := Compile(Escape(text), Verbose)
		if err != nil {
			t.Fatal(err)
		}
		if m, err := literal.Search(text); err == nil && m == nil {
			t.Fatalf("%q, escaped, does not match itself", text)
		}
		r, err := Compile(pattern, 0)
		if err != nil {
			return
		}
		_, _ = parseTemplate(text, r.names, false)
		if got, _, err := r.Sub(`\g<0>`, text, 0); err == nil && got != text {
			t.Fatalf("replacing each match by itself turned %q into %q", text, got)
		}
	})
}
