package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/hostfs"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/source"
	"github.com/xssh/xssh/internal/state"
)

func init() {
	state.Register("file.absent", Absent{})
	state.Register("file.exists", Exists{})
	state.Register("file.missing", Missing{})
	state.Register("file.touch", Touch{})
	state.Register("file.copy", Copy{})
	state.Register("file.rename", Rename{})
}

// Absent deletes a file, a link, or a directory with all that it holds.
type Absent struct {
	Name string `arg:"name,required"` // The path.

	_ struct{} `inert:"force" unknown:"warn"`
}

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
		p.Add("remove "+path, func(context.Context) error { return hostfs.Remove(path) }).Reports("removed", hostfs.Expand(s.Name))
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

// Touch creates an empty file, or sets the times of one that exists. It changes something on every run.
type Touch struct {
	Name     string           `arg:"name,required"` // The path.
	Atime    arg.Opt[float64] `arg:"atime"`         // The time of last access, in seconds since 1970; now unless given.
	Mtime    arg.Opt[float64] `arg:"mtime"`         // The time of last modification; now unless given.
	MakeDirs bool             `arg:"makedirs"`      // Create missing parent directories.
}

// Plan implements [state.State].
func (s Touch) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	makeParent, err := needParent(env, path, s.MakeDirs, hostfs.Perms{})
	if err != nil {
		return nil, err
	}
	key := "touched"
	if _, err := os.Stat(path); err != nil {
		key = "new"
	}
	p := new(state.Plan)
	p.Add("touch "+path, func(context.Context) error {
		if err := makeParent(); err != nil {
			return err
		}
		return hostfs.Touch(path, s.Atime, s.Mtime)
	}).Reports(key, path)
	return p, nil
}

// Copy copies a file or directory that is on the host, unless the destination exists.
type Copy struct {
	Name     string `arg:"name,required"`   // The destination.
	Source   string `arg:"source,required"` // The path to copy.
	Force    bool   `arg:"force"`           // Replace the destination, on every run.
	MakeDirs bool   `arg:"makedirs"`        // Create missing parent directories.
	Preserve bool   `arg:"preserve"`        // Keep the source's owner and mode, whatever user, group and mode say.
	Ownership
	Mode    arg.Mode `arg:"mode"`     // The permissions; the source's unless given.
	DirMode arg.Mode `arg:"dir_mode"` // The mode of parent directories; from mode unless given.
	Subdir  bool     `arg:"subdir"`   // If the destination is a directory, copy into it.

	_ struct{} `unknown:"warn"`
}

func absolutePair(first, second string) (string, string, error) {
	first, firstErr := hostfs.Absolute(first)
	second, secondErr := hostfs.Absolute(second)
	return first, second, errors.Join(firstErr, secondErr)
}

// Plan implements [state.State].
func (s Copy) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	to, from, err := absolutePair(s.Name, s.Source)
	if err != nil {
		return nil, err
	}
	original, err := hostfs.Stat(from, true)
	if err != nil {
		return nil, err
	}
	if original == nil {
		return missing(ctx, env, from)
	}
	perms := hostfs.PermsOf(original)
	if !s.Preserve {
		owner, err := s.resolve(env)
		if err != nil {
			return nil, err
		}
		if perms = owner.OrMine().WithMode(perms.Mode); s.Mode.Set {
			perms.Mode = s.Mode
		}
	}
	if s.Subdir && hostfs.IsDir(to) {
		to = filepath.Join(to, filepath.Base(from))
	}
	old, err := hostfs.Stat(to, false)
	if err != nil || old != nil && !s.Force {
		return state.Unchanged("%s exists, and force is not set", to), err
	}
	if !s.DirMode.Set {
		s.DirMode = hostfs.Searchable(perms.Mode)
	}
	makeParent, err := needParent(env, to, s.MakeDirs, perms.WithMode(s.DirMode))
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	step := p.Add("copy "+from+" to "+to, func(context.Context) error {
		if err := makeParent(); err != nil {
			return err
		}
		return s.copy(from, to, perms)
	}).Reports(to, from)
	if !s.Preserve {
		report(step, perms.Changes(hostfs.Mine().WithMode(hostfs.ModeOf(original.Mode()))))
	}
	// The content of a file that not everyone may read stays out of the report.
	if env.Test && original.Mode().IsRegular() && original.Mode()&0o004 != 0 && (old == nil || old.Mode().IsRegular() && old.Mode()&0o004 != 0) {
		file, err := source.Get(ctx, env, from)
		if err != nil {
			return nil, err
		}
		diff, err := (&content{source: file}).diff(ctx, to, old)
		if diff != "" {
			step.Predicts("diff", diff)
		}
		return p, err
	}
	return p, nil
}

func (s Copy) copy(from, to string, perms hostfs.Perms) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return hostfs.Copy(from, to, func(original hostfs.Perms, top bool) hostfs.Perms {
		switch {
		case s.Preserve:
			return original
		case top:
			return perms
		}
		return perms.WithMode(original.Mode)
	})
}

// Rename moves a file or directory, unless it has gone or the destination exists.
type Rename struct {
	Name     string `arg:"name,required"`   // The destination.
	Source   string `arg:"source,required"` // The path to move.
	Force    bool   `arg:"force"`           // Replace the destination.
	MakeDirs bool   `arg:"makedirs"`        // Create missing parent directories.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Rename) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	to, from, err := absolutePair(hostfs.ExpandVariables(s.Name), hostfs.ExpandVariables(s.Source))
	if err != nil {
		return nil, err
	}
	moving, movingErr := hostfs.Stat(from, false)
	old, oldErr := hostfs.Stat(to, false)
	// Only a state for the very path counts, since a missing source is no fault.
	coming := env.Test && slices.ContainsFunc(state.RunningIn(ctx).Pending, func(earlier state.Chunk) bool {
		return earlier.Low.Text("name") == s.Source && earlier.Function() != "file.absent"
	})
	switch err := errors.Join(movingErr, oldErr); {
	case err != nil:
		return nil, err
	case moving == nil && !coming, from == to:
		return state.Unchanged("There is nothing to move from %s", from), nil
	case old != nil && !s.Force:
		return state.Unchanged("%s exists, and force is not set", to), nil
	}
	makeParent, err := needParent(env, to, s.MakeDirs, hostfs.Perms{})
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	p.Add("move "+from+" to "+to, func(context.Context) error {
		if err := makeParent(); err != nil {
			return err
		}
		return hostfs.Move(from, to)
	}).Reports(to, from)
	return p, nil
}
