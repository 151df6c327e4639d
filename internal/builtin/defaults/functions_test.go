package defaults

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	shared := m("a", m("b", 1))
	moduletest.Check(t, []moduletest.Case{
		{Function: "defaults.update", Args: arg.Of(m("h", m("l", l(1)), "g", nil), m("l", l(2), "e", 1)), Want: "{'h': {'l': [2, 1], 'e': 1}, 'g': {'l': [2], 'e': 1}}"},
		{Function: "defaults.update", Args: arg.Of(m("h", 1), m()), WantErr: "'h' must be a map, not an integer"},
		{Function: "defaults.merge", Args: arg.Of(shared, m("a", m("copied", 1)), false, false), Want: "{'a': {'b': 1, 'copied': 1}}"},
		{Function: "defaults.merge", Args: arg.Of(shared, m("a", m("kept", 1))), Want: "{'a': {'b': 1, 'kept': 1}}"},
		{Function: "defaults.merge", Args: arg.Of(shared, nil), Want: "{'a': {'b': 1, 'kept': 1}}"},
		{Function: "defaults.merge", Args: arg.Of(nil, m("a", 1), false, false), Want: "{'a': 1}"},
		{Function: "defaults.merge", Args: arg.Of(nil, m("a", 1)), WantErr: "dest is null, so it cannot be changed in place"},
		{Function: "defaults.get", Args: arg.Of("nope:x", 3), Want: "3"},
	})
}

func TestGetReadsTheFormula(t *testing.T) {
	h := statetest.New(t)
	h.Serve("app/defaults.yaml", "db: {port: 5}\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{{Function: "defaults.get", Args: arg.Of("app:db:port"), Want: "5"}})
}

func TestADeepCopySharesNothing(t *testing.T) {
	inner := data.NewList(1)
	copied, err := module.NewEnv(data.Target{}).Call(t.Context(), "defaults.deepcopy", arg.Of(data.NewMap("a", inner)))
	if inner.Append(2); err != nil || data.Repr(copied) != "{'a': [1]}" {
		t.Errorf("got %v, %v", copied, err)
	}
}
