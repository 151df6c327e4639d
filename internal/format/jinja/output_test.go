package jinja

import (
	"slices"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestALineIsPlacedByItsFirstVisibleCharacter(t *testing.T) {
	const template = "one\n\n  three\n{{ 'a\\nb' }} four\nfive\n{# six\n#}  seven\n  {#\n#} nine\nten\n  "
	result, err := new(Engine).Render(t.Context(), Source{Name: "t", Text: template}, new(data.Map))
	if err != nil {
		t.Fatal(err)
	}
	want := []int{1, 2, 3, 4, 4, 5, 7, 9, 10, 11, 11} // the last is past the end
	var got []int
	for i := range want {
		got = append(got, result.Pos(i+1).Line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v for %q", got, want, result.Text)
	}
}
