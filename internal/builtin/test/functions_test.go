package test

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

func TestFunctions(t *testing.T) {
	moduletest.Check(t, []moduletest.Case{
		{Function: "test.arg", Args: arg.List{Positional: []data.Value{"a"}, Keywords: data.NewMap("b", 1)}, Want: "{'args': ['a'], 'kwargs': {'b': 1}}"},
		{Function: "test.arg_repr", Args: arg.Of(1), Want: "{'args': '(1,)', 'kwargs': '{}'}"},
		{Function: "test.raise_exception", Args: arg.Of("TypeError", "why"), WantErr: "TypeError: why"},
		{Function: "test.assertion", Args: arg.Of(""), WantErr: "the assertion is false"},
	})
}

func TestRetcodeFailsUnlessZero(t *testing.T) {
	for code, want := range map[int]bool{0: false, 42: true} {
		ctx, failed := module.TrackFailure(t.Context())
		if _, err := module.NewEnv(data.Target{}).Call(ctx, "test.retcode", arg.Of(code)); err != nil || failed() != want {
			t.Errorf("%d: failed is %t, with %v", code, failed(), err)
		}
	}
}
