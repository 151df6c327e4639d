package module

import (
	"context"
	"fmt"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

func TestCallRunsAFunctionWhereItBelongs(t *testing.T) {
	here := func(context.Context, *Env, struct{}) (string, error) { return "here", nil }
	Register("where.pure", Pure, struct{}{}, here)
	Register("where.reads", ReadsHost, struct{}{}, here)
	Register("where.changes", ChangesHost, struct{}{}, here)
	Declare("where.fleet", struct{}{}, nil)
	t.Cleanup(func() { clear(functions) })
	at := func(place string) Caller {
		return func(context.Context, string, arg.List) (data.Value, error) { return place, nil }
	}
	alone, connected := NewEnv(data.Target{}), NewEnv(data.Target{})
	connected.Host, connected.Controller = at("host"), at("controller")

	for function, want := range map[string][2]string{
		"where.pure":    {"here", "here"},
		"where.reads":   {"here", "host"},
		"where.changes": {"here", "host"},
		"where.fleet":   {"where.fleet: it needs the controller, which is not available here", "controller"},
		"where.puer":    {`there is no function "where.puer" (did you mean "where.pure"?); if Salt has it, set salt_python to borrow it`, `there is no function "where.puer" (did you mean "where.pure"?); if Salt has it, set salt_python to borrow it`},
	} {
		for i, env := range []*Env{alone, connected} {
			got, err := env.Call(t.Context(), function, arg.List{})
			if err != nil {
				got = err
			}
			if fmt.Sprint(got) != want[i] {
				t.Errorf("%s: got %q, want %q", function, got, want[i])
			}
		}
	}
}
