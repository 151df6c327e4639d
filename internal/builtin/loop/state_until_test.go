package loop

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin/cmd"
	_ "github.com/xssh/xssh/internal/builtin/pillar"
	_ "github.com/xssh/xssh/internal/builtin/test"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestItCallsUntilTheResultComes(t *testing.T) {
	h := statetest.New(t)
	args := []any{"name", "cmd.retcode", "expected", 0, "period", 0, "args", []string{"echo >>calls; [ $(wc -l <calls) = 3 ]"},
		"kwargs", data.NewMap("cwd", h.Dir, "python_shell", true)}
	if got := h.Predict("loop.until_no_eval", args...); got.Outcome != state.Pending || got.Changes.Len() > 0 {
		t.Errorf("a dry run gives %+v", got)
	}
	if got := h.Apply("loop.until_no_eval", args...); got.Outcome != state.Succeeded || got.Changes.Len() > 0 {
		t.Errorf("%+v", got)
	}
	h.Want("calls", "\n\n\n")
}

func TestOperators(t *testing.T) {
	const late = "timed out"
	for _, c := range []struct {
		result   any
		operator string
		expected any
		fault    string
	}{
		{1, "eq", true, ""}, {1, "is_", true, late}, {nil, "is_not", nil, late}, {nil, "eq", nil, ""}, {"1", "ne", 1, ""},
		{1, "lt", 2, ""}, {2, "lt", 2, late}, {2, "le", 2, ""}, {2, "gt", 2, late}, {2, "ge", 2, ""}, {"2", "ge", 2, "cannot be compared"},
		{"abc", "contains", "b", ""}, {[]int{1}, "contains", 2, late}, {data.NewMap("k", 1), "contains", "k", ""}, {1, "contains", 1, "cannot contain"},
		{data.NewMap("a", data.NewMap("b", "up")), "data.subdict_match", "a:b:u*", ""}, {data.NewMap("a", "down"), "data.subdict_match", "a:up", late},
		{1, "test.arg", 2, ""}, {1, "equals", 1, "compare_operator must be"},
	} {
		h := statetest.New(t)
		h.Env.Pillar = data.NewMap("x", c.result)
		got := h.Apply("loop.until_no_eval", "name", "pillar.get", "args", []string{"x"}, "compare_operator", c.operator, "expected", c.expected, "timeout", 0)
		if (got.Outcome == state.Succeeded) != (c.fault == "") || !strings.Contains(got.Comment, c.fault) {
			t.Errorf("%v: %+v", c, got)
		}
	}
}
