package slsutil

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	moduletest.Check(t, []moduletest.Case{
		{Function: "slsutil.merge", Args: arg.Of(m("a", l(1)), m("a", l(2, 2, 1)), "smart", "yaml", true), Want: "{'a': [1, 2, 2]}"},
		{Function: "slsutil.merge_all", Args: arg.Of(l(m("a", m("b", 1)), m("a", m("c", 2)))), Want: "{'a': {'b': 1, 'c': 2}}"},
		{Function: "slsutil.merge_all", Args: arg.Of(l(m(), nil)), WantErr: "one of them is null"},
		{Function: "slsutil.update", Args: arg.Of(m("a", m("b", 1)), m("a", m("c", 2)), false), Want: "{'a': {'c': 2}}"},
		{Function: "slsutil.boolstr", Args: arg.Of("", "y", "n"), Want: "n"},
		{Function: "slsutil.serialize", Args: arg.List{Positional: l("json", m("a", l(1))).Items, Keywords: m("indent", 1)}, Want: "{\n \"a\": [\n  1\n ]\n}"},
		{Function: "slsutil.banner", Args: arg.Of(16, " *", "=", "/*", " */", "T", "a  b\tc", true),
			Want: "/*\n *=============*\n *             *\n *      T      *\n *             *\n * a  b    c   *\n *=============*\n */\n"},
		{Function: "slsutil.deserialize", Args: arg.Of("json", `{"a": [1, null]}`), Want: "{'a': [1, None]}"},
		{Function: "slsutil.banner", Args: arg.Of(4), WantErr: "the width must be from 5 to 1000"},
	})
}

func TestTheFileRoots(t *testing.T) {
	h := statetest.New(t)
	h.Serve("app/files/conf", "")
	h.Serve("app/map.yaml", "port: {{ port }}\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "slsutil.dir_exists", Args: arg.Of("app/files"), Want: "True"},
		{Function: "slsutil.dir_exists", Args: arg.Of("app/map.yaml"), Want: "False"},
		{Function: "slsutil.file_exists", Args: arg.Of("app/map.yaml"), Want: "True"},
		{Function: "slsutil.file_exists", Args: arg.Of("app"), Want: "False"},
		{Function: "slsutil.path_exists", Args: arg.Of("app"), Want: "True"},
		{Function: "slsutil.path_exists", Args: arg.Of("ap"), Want: "False"},
		{Function: "slsutil.findup", Args: arg.Of("app/files", "map.yaml"), Want: "app/map.yaml"},
		{Function: "slsutil.findup", Args: arg.Of("app/files", "none"), WantErr: "there is no none"},
		{Function: "slsutil.renderer", Args: arg.Of(nil, "a: {{ 1 + 1 }}"), Want: "{'a': 2}"},
		{Function: "slsutil.renderer", Args: arg.List{Keywords: data.NewMap("path", "salt://app/map.yaml", "port", 80)}, Want: "{'port': 80}"},
	})
}
