package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// MayAppear reports whether, in a dry run, an earlier state might have created a missing path.
// What a package or a command would create cannot be known.
func MayAppear(ctx context.Context, path string) bool {
	return slices.ContainsFunc(RunningIn(ctx).Pending, func(earlier Chunk) bool {
		name := filepath.Clean(earlier.Low.Text("name"))
		switch f := Lookup(earlier.Function()); {
		case f.Is(MakesNothing):
			return false
		case f.Is(MakesDirs):
			return hostfs.Within(name, path)
		case f.Is(MakesItsPath):
			return hostfs.Within(path, name) || hostfs.Within(name, path)
		}
		return true
	})
}

// PendingIf turns a fault into a prediction, if an earlier state of a dry run may mend it.
func PendingIf(mendable bool, err error) (*Plan, error) {
	if !mendable {
		return nil, err
	}
	p := &Plan{Comment: "Depends on an earlier state, which a dry run does not apply. For now, " + err.Error()}
	p.Add("run after an earlier state has made its change", func(context.Context) error { return err })
	return p, nil
}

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
