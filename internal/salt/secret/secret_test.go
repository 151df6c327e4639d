package secret

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestHideIn(t *testing.T) {
	var s Set
	for _, value := range []string{"plum", "plum tart", "no", "8214", "first line\n  second line\n"} {
		s.Add(value)
	}
	for _, test := range []struct{ value, want data.Value }{
		{"pw=plum tart, plum", "pw=<hidden>, <hidden>"},
		{"+second line", "+<hidden>"},
		{"no", Mask},
		{"nothing", "nothing"},
		{data.NewMap("pin", 8214, "n", data.NewList(82140, data.Bytes("plum"))), data.NewMap("pin", Mask, "n", data.NewList(82140, data.Bytes(Mask)))},
	} {
		if got := s.HideIn(test.value); !data.Equal(got, test.want) {
			t.Errorf("%v is shown as %v, not %v", test.value, got, test.want)
		}
	}
}
