package textenc

import (
	"testing"
)

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		"é\xff": "é\xff", "\ufeffé": "é", "\xff\xfe\xe9\x00\x3d\xd8\x00\xde": "é😀", "\xfe\xff\x00\xe9": "é", "\xff\xfea": "\ufffd",
	} {
		if got := Decode(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
