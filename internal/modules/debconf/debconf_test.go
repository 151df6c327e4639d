package debconf

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := Parse("# note\n\np\tp/a  string two \\\n  words\np p/b note\n")
	if diff := cmp.Diff([]Answer{{"p", "p/a", "string", "two words"}, {"p", "p/b", "note", ""}}, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := Parse("\np p/a strnig x"); err == nil || !strings.HasPrefix(err.Error(), "line 2:") {
		t.Errorf("a bad type gave %v", err)
	}
}
