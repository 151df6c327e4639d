// Package moduletest checks what execution functions return.
package moduletest

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// Case is a call and what must come of it.
type Case struct {
	Function string
	Args     arg.List
	Want     string // the result, as [data.Str] prints it
	WantErr  string // a part of the error; if empty, there must be none
}

// Check is [CheckIn] for a host called web1 that has no grains, pillar or files.
func Check(t *testing.T, cases []Case) {
	t.Helper()
	CheckIn(t, module.NewEnv(data.Target{ID: "web1"}), cases)
}

// CheckIn makes the calls in order.
func CheckIn(t *testing.T, env *module.Env, cases []Case) {
	t.Helper()
	for _, c := range cases {
		switch got, err := env.Call(t.Context(), c.Function, c.Args); {
		case c.WantErr != "" && (err == nil || !strings.Contains(err.Error(), c.WantErr)):
			t.Errorf("%s%v: got %q, %v; want an error with %q", c.Function, c.Args.Positional, data.Str(got), err, c.WantErr)
		case c.WantErr == "" && (err != nil || data.Str(got) != c.Want):
			t.Errorf("%s%v: got %q, %v; want %q", c.Function, c.Args.Positional, data.Str(got), err, c.Want)
		}
	}
}
