package render

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestNoParsedValueIsShared(t *testing.T) {
	for _, text := range []string{"own: {n: [1]}\ncopy: {n: [1]}\n", "own: &own {n: [1]}\ncopy: *own\n"} {
		for sighting := range 4 {
			value, _, err := parse("yaml", text)
			if err != nil {
				t.Fatal(err)
			}
			document := value.(*data.Map)
			document.Map("own").Get("n").(*data.List).Append(2)
			if got, want := data.Repr(document), "{'own': {'n': [1, 2]}, 'copy': {'n': [1]}}"; got != want {
				t.Errorf("sighting %d of %q: got %s, want %s", sighting, text, got, want)
			}
		}
	}
}
