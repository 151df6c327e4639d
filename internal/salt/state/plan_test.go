package state

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestCarryOut(t *testing.T) {
	for name, c := range map[string]struct {
		dry     bool
		failing string
		want    Outcome
		changes string
		ran     string
		comment string
	}{
		"a dry run":            {true, "", Pending, "{'a': 'made', 'diff': '+', 'b': 'made'}", "", "Would make a; make b"},
		"a real run":           {false, "", Succeeded, "{'a': 'made', 'b': 'made'}", "ab", "Done: make a; make b"},
		"the first step fails": {false, "a", Failed, "{}", "a", "Could not make a: no room"},
		"a later step fails":   {false, "b", Failed, "{'a': 'made'}", "ab", "Could not make b: no room\nAlready done: make a"},
	} {
		ran, env := "", &module.Env{Test: c.dry}
		got := CarryOut(t.Context(), env, planFunc(func(context.Context) (*Plan, error) {
			p := new(Plan)
			for _, thing := range []string{"a", "b"} {
				p.Add("make "+thing, func(context.Context) error {
					if ran += thing; thing == c.failing {
						return errors.New("no room")
					}
					return nil
				}).Reports(thing, "made").Predicts("diff", "+").Always()
			}
			return p, nil
		}))
		if got.Outcome != c.want || got.Changes.String() != c.changes || ran != c.ran || got.Comment != c.comment {
			t.Errorf("%s: ran %q and got %+v", name, ran, got)
		}
	}
}

func TestAPendingStateNeverLooksUnchanged(t *testing.T) {
	p := new(Plan)
	if got := p.Predict(); got.Outcome != Succeeded || got.Changes.Len() != 0 {
		t.Errorf("an empty plan gave %+v", got)
	}
	p.Add("restart nginx", nil)
	if got := p.Predict(); got.Outcome != Pending || got.Changes.Get("pending") != "restart nginx" {
		t.Errorf("got %+v", got)
	}
}

func init() {
	Register("file.absent", nil, MakesNothing)
	Register("file.directory", nil, MakesDirs)
	Register("file.recurse", nil, MakesItsPath)
}

func TestMayAppear(t *testing.T) {
	for earlier, want := range map[[3]string]string{
		{"file", "absent", "/srv/app"}:    "false false false",
		{"file", "directory", "/srv/app"}: "true false false",
		{"file", "recurse", "/srv/app/"}:  "true true false",
		{"pkg", "installed", "nginx"}:     "true true true",
	} {
		chunk := Chunk{Low: data.NewMap("state", earlier[0], "fun", earlier[1], "name", earlier[2])}
		ctx := WithRunning(t.Context(), Running{Pending: []Chunk{chunk}})
		if got := fmt.Sprint(MayAppear(ctx, "/srv"), MayAppear(ctx, "/srv/app/conf"), MayAppear(ctx, "/srv/apple")); got != want {
			t.Errorf("after %v: got %s, want %s", earlier, got, want)
		}
	}
}
