package secret

import (
	"slices"
	"strings"
	"testing"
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
