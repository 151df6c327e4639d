package debconf

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := parse("# note\n\np\tp/a  string two \\\n  words\np p/b note\n")
	if diff := cmp.Diff([]Answer{{"p", "p/a", "string", "two words"}, {"p", "p/b", "note", ""}}, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := parse("\np p/a strnig x"); err == nil || !strings.HasPrefix(err.Error(), "line 2:") {
		t.Errorf("a bad type gave %v", err)
	}
}

func TestHas(t *testing.T) {
	db := database{}
	db.add("Name: p/a\nValue: yes: no\nOwners: p, q\nFlags: seen\nVariables:\n Value: other\n\nName: p/b\nOwners: p\n")
	for answer, want := range map[Answer]bool{
		{"q", "p/a", "string", "yes: no"}: true,
		{"q", "p/a", "string", "other"}:   false,
		{"r", "p/a", "string", "yes: no"}: false,
		{"p", "p/a", "seen", "true"}:      true,
		{"p", "p/b", "seen", "true"}:      false,
		{"p", "p/c", "string", ""}:        false,
	} {
		if db.Has(answer) != want {
			t.Errorf("Has(%v) is not %t", answer, want)
		}
	}
}
