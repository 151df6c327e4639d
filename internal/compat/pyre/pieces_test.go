package pyre

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPiecesFindWhatTheWholeTextDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(parts string, most int) (text string) {
		choices := strings.Split(parts, "~")
		for range random.IntN(most + 1) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	compared := 0
	for range 4000 {
		pattern := join(`a~b~é~ ~.~*~+~?~^~$~|~(a|)~(?=a)~(?!.)~(?<!.)~(?s:.)~(?-m:^)~[^a]~[\t-a]~[ \t]~\b~\B~\s~\S~\w~\W~\A~\Z~\n~\12~\\~`+"\n", 4)
		whole, err := Compile(pattern, []Flags{0, Multiline, Multiline, Multiline | ASCII, DotAll}[random.IntN(5)])
		if err != nil || whole.pieceSize == 0 {
			continue
		}
		compared++
		cut := *whole
		cut.pieceSize = 1
		text, count := join("a~b~é~ ~\n~\n~\r~\xff", 12), random.IntN(4)
		want, _, _ := whole.Sub(`<\g<0>>`, text, count)
		if got, _, err := cut.Sub(`<\g<0>>`, text, count); got != want || err != nil {
			t.Fatalf("%q in %q: got %q, %v; want %q", pattern, text, got, err, want)
		}
	}
	if compared < 500 {
		t.Errorf("only %d patterns were searched in pieces", compared)
	}
}
