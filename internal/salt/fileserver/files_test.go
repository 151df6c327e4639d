package fileserver

import "testing"

func TestARefSurvivesItsURL(t *testing.T) {
	for _, ref := range []Ref{{"base", "a/b"}, {"qa", "what?"}, {"base", "doc?saltenv=dev"}, {"qa", "doc?saltenv=dev"}} {
		if got, ok := ParseURL(ref.String(), "base"); got != ref || !ok {
			t.Errorf("%#v came back as %#v", ref, got)
		}
	}
}
