package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.absent", Absent{}, state.InProcess, state.MakesNothing, state.Undoable)
	state.Register("file.exists", Exists{}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.missing", Missing{}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.touch", Touch{}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Absent deletes a file, a link, or a directory with all that it holds.
type Absent struct {
	Name string `arg:"name,required"` // The path.

	_ struct{} `inert:"force" unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Absent) Precheck() error { return hostfs.CheckAbsolute(s.Name) }

// Plan implements [state.State].
func (s Absent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	if path == "/" {
		return nil, errors.New("refusing to remove the root directory")
	}
	p := new(state.Plan)
	info, err := hostfs.Stat(path, false)
	if info != nil {
		p.Add("remove "+path, func(ctx context.Context) error { return hostfs.Remove(ctx, path) }).Reports("removed", hostfs.Expand(s.Name))
	}
	return p, err
}

// Exists fails unless there is something at a path.
type Exists struct {
	Name string `arg:"name,required"` // The path.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Exists) Plan(_ context.Context, _ *module.Env) (*state.Plan, error) {
	info, err := hostfs.Stat(hostfs.Expand(s.Name), true)
	if info == nil && err == nil {
		err = fmt.Errorf("%s does not exist", s.Name)
	}
	return state.Unchanged("%s exists", s.Name), err
}

// Missing fails if there is something at a path.
type Missing struct {
	Name string `arg:"name,required"` // The path.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Missing) Plan(context.Context, *module.Env) (*state.Plan, error) {
	info, err := hostfs.Stat(hostfs.Expand(s.Name), true)
	if info != nil {
		err = fmt.Errorf("%s exists", s.Name)
	}
	return state.Unchanged("%s does not exist", s.Name), err
}

// Touch creates an empty file, or sets the times of one that exists. Unless both times are given, it changes something on every run.
type Touch struct {
	Name     string           `arg:"name,required"` // The path.
	Atime    arg.Opt[float64] `arg:"atime"`         // The time of last access, in seconds since 1970; now unless given.
	Mtime    arg.Opt[float64] `arg:"mtime"`         // The time of last modification; now unless given.
	MakeDirs bool             `arg:"makedirs"`      // Create missing parent directories.
}

// Precheck implements [state.Prechecker].
func (s Touch) Precheck() error { return hostfs.CheckAbsolute(s.Name) }

// Edits implements [state.Editor].
func (s Touch) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Touch) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	if err := needParent(env, path, s.MakeDirs); err != nil {
		return nil, err
	}
	key := "touched"
	p, fixed := new(state.Plan), s.Atime.Set && s.Mtime.Set
	accessed, modified, _, err := hostfs.Times(path, true)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		key = "new"
	case err != nil:
		return nil, err
	case fixed && sameSecond(accessed, s.Atime.Value) && sameSecond(modified, s.Mtime.Value):
		return p, nil
	}
	step := p.Add("touch "+path, withParent(path, hostfs.Perms{}, func(ctx context.Context) error {
		return hostfs.Touch(ctx, path, s.Atime, s.Mtime)
	})).Reports(key, path)
	if !fixed {
		step.Always()
	}
	return p, nil
}

// sameSecond leaves out fractions, which not every filesystem stores.
func sameSecond(t time.Time, seconds float64) bool { return t.Unix() == int64(math.Floor(seconds)) }
