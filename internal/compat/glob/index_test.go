package glob

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestIndexFindsWhatMatchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters ...string) (text string) {
		for range random.IntN(6) {
			text += letters[random.IntN(len(letters))]
		}
		return text
	}
	var names []string
	for range 300 {
		names = append(names, word("a", "b", "c", "é", "[", "]", "\x00", "\xff", "\xfe"))
	}
	index := NewIndex(names)
	for range 5000 {
		pattern := word("a", "b", "c", "é", "*", "*", "?", "[", "]", "[!a]", "[a-b]", "\x00", "\xff")
		want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Match(pattern, name) })
		if got := index.Matching(pattern); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", pattern, got, want)
		}
	}
}

func TestIndexTriesFewNames(t *testing.T) {
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("make-%d-done", i))
	}
	index := NewIndex(names)
	index.searches = plainSearches
	for pattern := range strings.FieldsSeq("*-77-done make-*777* *777*-done [m]ake-77-*") {
		if tried := index.candidates(pattern); len(tried) != 1 {
			t.Errorf("%s tries %d names", pattern, len(tried))
		}
	}
}
