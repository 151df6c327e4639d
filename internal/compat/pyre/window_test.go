package pyre

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/oracle"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestWindowsFindWhatTheWholeTextDoes(t *testing.T) {
	d := oracle.Dice{Rand: rand.New(rand.NewPCG(1, 2))}
	compared := 0
	shortenTimeLimit(t)
	for i := range 8000 {
		expression := d.Text(5, strings.Split(`a~b~é~ ~.~*~+~?~*?~{2}~{2,}+~^~$~|~(a|)~(\s)~\1~(?=a)~(?!.)~(?<!.)~(?<=\s)~(?s:.)~(?-m:^)~(?-m:$)~(?!$)~`+
			`(?=\s*b)~(?!\s+a)~(?=(\na))~(?:.*\n)~(?>\s*)~(?(1)\n|a)~[^a]~[^\n]~[^\S\n]~[\W]~[\t-a]~[ \t]~\b~\B~\s~\S~\w~\W~\D~\A~\Z~\n~\12~\\~`+"\n", "~")...)
		if i%2 == 0 {
			expression = pattern(d, 0)
		}
		compile := []func(string, Flags) (*Regexp, error){Compile, CompileBytes}[d.IntN(2)]
		whole, err := compile(expression, []Flags{0, Multiline, Multiline, Multiline | ASCII, DotAll}[d.IntN(5)])
		if err != nil || whole.partial() == nil {
			continue
		}
		testkit.Must(whole.partial().anywhere())
		cut := *whole
		for range 5 {
			cut.windowSize = 1 + d.IntN(3)
			text, count := d.Text(20, "a", "a", "b", "é", " ", "\n", "\n", "\n", "\r", "\xff"), d.IntN(4)
			want, wholeErr := whole.Split(text, count)
			got, err := cut.Split(text, count)
			if wholeErr != nil || err != nil {
				break // some patterns take exponential time
			}
			if compared++; !slices.Equal(got, want) {
				t.Fatalf("%q (flags %d) in %q: got %q, want %q", expression, whole.flags, text, got, want)
			}
		}
	}
	if compared < 20000 {
		t.Errorf("only %d texts were searched through windows", compared)
	}
}

func TestALongTextIsNotCopiedToBeSearched(t *testing.T) {
	text := strings.Repeat("é, and some more words\n", 200_000) + "key\n\n= <a\nb>\n"
	for _, expression := range []string{`^\s*key\s*=`, `^(?!\s*#)\s*key`, `(?s)<.*?>`, `<[^>]*>`} {
		r := testkit.Must(CompileBytes(expression, Multiline))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		m := testkit.Must(r.Search(text))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; m == nil || used > uint64(len(text)) {
			t.Errorf("%s: found %v, in %d bytes of memory", expression, m != nil, used)
		}
	}
}

func TestADotThatRunsOverLinesNeedsOnlyTheCharacters(t *testing.T) {
	text, r := strings.Repeat("some words\n", 20_000), testkit.Must(Compile(`.*words`, DotAll))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := testkit.Must(r.Search(text))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; m.End != len(text)-1 || used > 10*uint64(len(text)) {
		t.Errorf("the match ends at %d, and took %d bytes of memory", m.End, used)
	}
}

func TestInAPatternOfBytesEachByteIsACharacter(t *testing.T) {
	r := testkit.Must(CompileBytes(`\xe9|é|\w(.)`, 0))
	if got, _, _ := r.Sub(`[\1\351é]`, "\xe9 é aé", 0); got != "[\xe9é] [\xe9é] [\xc3\xe9é]\xa9" {
		t.Errorf("got %q", got)
	}
}
