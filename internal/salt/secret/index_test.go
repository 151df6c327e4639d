package secret

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestAFoldedSecretIsFoundAnywhereInALongText(t *testing.T) {
	s := setOf("correct horse battery")
	for lead := 64<<10 - 10; lead < 64<<10+100; lead++ {
		filler := strings.Repeat("x", lead)
		if got := s.Hide(filler + " correct\n  horse\n  battery " + filler); got != filler+" "+Mask+" "+filler {
			t.Fatalf("after %d letters: got %q", lead, strings.Trim(got, "x"))
		}
	}
}

func TestSpelledOutHasNoOtherSpellingButOverlappingAndShortSecrets(t *testing.T) {
	got := setOf("a&b c", "plum tart", "tartan", "42", "7").SpelledOut("a&amp;b c, plum tartan 420 plum tart")
	if want := []string{"42", "plum tart", "tartan"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkSecretsAndOutputGrowTogether(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		s, lines := new(Set), new(data.List)
		for i := range count {
			value := fmt.Sprintf("token-%x", i*2654435761)
			s.Add(value)
			lines.Append(strings.Repeat("some ordinary words ", 10) + "token-none " + value + "\n")
		}
		for name, work := range map[string]func(){
			"SpelledOut": func() { s.SpelledOut(lines) },
			"HideIn":     func() { s.HideIn(lines) },
			"Lines": func() {
				w := NewLines(s, func(string) {})
				defer w.Close()
				for _, line := range lines.Items {
					fmt.Fprint(w, line, "token-no\n")
				}
			},
		} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					work()
				}
			})
		}
	}
}
