package yamlio

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

func TestVerbatimKeepsSpelling(t *testing.T) {
	v, err := Load("f", "010: [0123, 1.10, no, 12:30, '7', ~]", Verbatim)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"{010: [0123, 1.10, no, 12:30, '7', None]}", "{10: [123, 1.1, False, 750, '7', None]}"}
	if diff := cmp.Diff(want, []string{data.Repr(v), data.Repr(Typed(v))}); diff != "" {
		t.Error(diff)
	}
}

func TestTypedReachesIntoPairs(t *testing.T) {
	v, err := Load("", "!!pairs [010: no]", Verbatim)
	if got := data.Repr(Typed(v)); err != nil || got != "[(10, False)]" {
		t.Errorf("got %s, %v", got, err)
	}
}
