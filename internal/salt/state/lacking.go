package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
)

type lack string

func (l lack) Error() string { return string(l) }
func (lack) Unwrap() error   { return fs.ErrNotExist }

// Lacks returns the error for something that the host does not have, but could be given.
func Lacks(format string, args ...any) error { return lack(fmt.Sprintf(format, args...)) }

// Postpone is [PendingIf] for a program, account or file that an earlier state
// may provide. Any other fault stays one.
func Postpone(env *module.Env, fault error) (*Plan, error) {
	return PendingIf(IsLacking(fault) && env.EarlierPending, fault)
}

// IsLacking reports whether an error is for a program, account or file that is not there.
func IsLacking(err error) bool {
	return errors.Is(err, exec.ErrNotFound) || errors.Is(err, account.ErrUnknown) || errors.Is(err, fs.ErrNotExist)
}

// Do runs the steps for an execution function, which has no result to fill in.
func (p *Plan) Do(ctx context.Context) error {
	if result := p.Apply(ctx); result.Outcome == Failed {
		return errors.New(result.Comment)
	}
	return nil
}
