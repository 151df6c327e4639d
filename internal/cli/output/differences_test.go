package output

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestShareListsEachDifferenceOnce(t *testing.T) {
	port, motd, own := Difference{"conf", "-80\n+81\n"}, Difference{"motd", "+hi\n"}, Difference{"conf", "-80\n+82\n"}
	got := Share(map[string][]Difference{"db1": {own, motd}, "web10": {port, motd, port}, "web2": {port, motd}, "idle": nil})
	want := []Shared{
		{[]string{"db1", "web2", "web10"}, []Difference{motd}},
		{[]string{"web2", "web10"}, []Difference{port}},
		{[]string{"db1"}, []Difference{own}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	p := page{options: Options{Color: true}}
	p.shared(got[1:2])
	const painted = "\x1b[0;1;33mweb2, web10 (2 hosts):\x1b[0;0m\n  conf\n    \x1b[0;31m-80\x1b[0;0m\n    \x1b[0;32m+81\x1b[0;0m\n\n"
	if p.String() != painted {
		t.Errorf("got %q", p.String())
	}
}
