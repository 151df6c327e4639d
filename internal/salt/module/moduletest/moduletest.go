// Package moduletest checks what execution functions return.
package moduletest

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// Case is a call, and its result as [data.Str] prints it or else the end of its error.
type Case struct {
	Function string
	Args     arg.List
	Want     string
}

// Check makes the calls in order, for a host called web1 that has no grains, pillar or files.
func Check(t *testing.T, cases []Case) {
	t.Helper()
	env := module.NewEnv(data.Target{ID: "web1"})
	for _, c := range cases {
		got, err := env.Call(t.Context(), c.Function, c.Args)
		if err == nil && data.Str(got) != c.Want || err != nil && !strings.HasSuffix(err.Error(), " "+c.Want) {
			t.Errorf("%s%v: got %q, %v; want %q", c.Function, c.Args.Positional, data.Str(got), err, c.Want)
		}
	}
}
