package debconf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestAnswers(t *testing.T) {
	question := func(kind string, value any) *data.Map { return data.NewMap("type", kind, "value", value) }
	s := Set{Name: "p", Data: data.NewMap("p/a", question("boolean", false), "p/b", question("boolean", "false"), "p/c", question("string", 7))}
	answers, err := s.answers()
	if got, want := fmt.Sprint(answers), "[{p p/a boolean false} {p p/b boolean true} {p p/c string 7}]"; err != nil || got != want || len(s.Warnings()) != 1 {
		t.Errorf("got %s, %v and the warnings %q", got, err, s.Warnings())
	}
	for _, bad := range []any{"text", question("strnig", "x"), question("password", "hunter2\np p/x string y")} {
		if err := (Set{Name: "p", Data: data.NewMap("p/a", bad)}).Validate(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v gives %v", bad, err)
		}
	}
}
