package state

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/salt/module"
)

type planFunc func(context.Context) (*Plan, error)

func (f planFunc) Plan(ctx context.Context, _ *module.Env) (*Plan, error) { return f(ctx) }

func TestTheSecondLook(t *testing.T) {
	step := func(mark func(*Step) *Step) (*Plan, error) {
		p := new(Plan)
		mark(p.Add("start nginx", func(context.Context) error { return nil }).Reports("nginx", true))
		return p, nil
	}
	plain := func(s *Step) *Step { return s }
	for name, c := range map[string]struct {
		mark     func(*Step) *Step
		second   func() (*Plan, error)
		want     Outcome
		says     string
		warnings int
	}{
		"converged":    {plain, func() (*Plan, error) { return new(Plan), nil }, Succeeded, "Done: start nginx", 0},
		"still to do":  {plain, func() (*Plan, error) { return step(plain) }, Failed, "not as declared: it would still have to start nginx", 0},
		"cannot tell":  {plain, func() (*Plan, error) { return nil, errors.New("no answer") }, Failed, "not as declared: no answer", 0},
		"always acts":  {(*Step).Always, func() (*Plan, error) { panic("planned again") }, Succeeded, "Done", 0},
		"endless edit": {(*Step).MayRepeat, func() (*Plan, error) { return step((*Step).MayRepeat) }, Succeeded, "Done", 1},
	} {
		plans, downloads := 0, 0
		got := CarryOut(t.Context(), new(module.Env), planFunc(func(ctx context.Context) (*Plan, error) {
			_, _ = Once(ctx, "download", func() (int, error) { downloads++; return 0, nil })
			if plans++; plans == 1 {
				return step(c.mark)
			}
			return c.second()
		}))
		if got.Outcome != c.want || !strings.Contains(got.Comment, c.says) || len(got.Warnings) != c.warnings || !got.Changes.Has("nginx") || downloads != 1 {
			t.Errorf("%s: got %+v after %d downloads", name, got, downloads)
		}
	}
}
