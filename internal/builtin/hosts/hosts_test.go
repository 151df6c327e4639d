package hosts

import (
	"fmt"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("etc/hosts", "# top\n10.0.0.1 a\n10.0.0.1 b # two")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "hosts.list_hosts", Want: "{'comment-0': ['# top'], '10.0.0.1': {'aliases': ['a', 'b'], 'comment': 'two'}}"},
		{Function: "hosts.get_ip", Args: arg.Of("b"), Want: "10.0.0.1"},
		{Function: "hosts.has_pair", Args: arg.Of("10.0.0.1", "c"), Want: "False"},
		{Function: "hosts.set_host", Args: arg.Of("::1", "six"), Want: "True"},
		{Function: "hosts.add_host", Args: arg.Of("::1", "more"), Want: "True"},
		{Function: "hosts.add_host", Args: arg.Of("::1", "two\nlines"), WantErr: "one line"},
		{Function: "hosts.rm_host", Args: arg.Of("::1", []string{"six", "never"}), Want: "True"},
		{Function: "hosts.get_alias", Args: arg.Of("::1"), Want: "['more']"},
	})
	h.Want("etc/hosts", "# top\n10.0.0.1\t\ta b\t\t# two\n::1\t\tmore \n")
}

func TestParallelEditsAreAllKept(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("etc/hosts", "")
	ctx := hostfs.WithLocking(t.Context())
	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() { state.CarryOut(ctx, h.Env, Present{Name: fmt.Sprint("s", i), Addresses: []string{"::1"}}) })
		adding.Go(func() { testkit.Must(h.Env.Call(ctx, "hosts.add_host", arg.Of("::1", fmt.Sprint("f", i)))) })
	}
	adding.Wait()
	if names := find(h.Read("etc/hosts"), "::1").Names; len(names) != 16 {
		t.Errorf("kept only %q", names)
	}
}
