package test

import (
	"context"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	env := module.NewEnv(data.Target{Grains: data.NewMap("saltversion", "3007.1")})
	moduletest.CheckIn(t, env, []moduletest.Case{
		{Function: "test.ping", Want: "True"},
		{Function: "test.true", Want: "True"},
		{Function: "test.false", Want: "False"},
		{Function: "test.version", Want: "3007.1"},
		{Function: "test.echo", Args: arg.Of("a"), Want: "a"},
		{Function: "test.outputter", Args: arg.Of([]int{1}), Want: "[1]"},
		{Function: "test.rand_sleep", Args: arg.Of(0.01), Want: "True"},
		{Function: "test.exception", WantErr: "Test Exception"},
		{Function: "test.kwarg", Args: arg.List{Keywords: data.NewMap("b", 1)}, Want: "{'b': 1}"},
		{Function: "test.arg_clean", Args: arg.List{Keywords: data.NewMap("b", 1, "__pub_jid", 2)}, Want: "{'args': [], 'kwargs': {'b': 1}}"},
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

func TestSleepWaitsUnlessStopped(t *testing.T) {
	env, start := module.NewEnv(data.Target{}), time.Now()
	if got, err := env.Call(t.Context(), "test.sleep", arg.Of(0.02)); got != true || time.Since(start) < 20*time.Millisecond {
		t.Errorf("got %v, %v after %v", got, err, time.Since(start))
	}
	ctx, stop := context.WithCancel(t.Context())
	stop()
	_, err := env.Call(ctx, "test.sleep", arg.Of(60))
	testkit.WantError(t, err, "canceled")
}
