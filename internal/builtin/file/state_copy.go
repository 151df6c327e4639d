package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.copy", Copy{}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.rename", Rename{}, state.InProcess, state.MakesItsPath, state.Undoable)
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

// Precheck implements [state.Prechecker].
func (s Copy) Precheck() error { return hostfs.CheckAbsolute(s.Name, s.Source) }

// Edits implements [state.Editor].
func (s Copy) Edits(*module.Env) []string { return []string{s.Name, s.Source} }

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
	perms, err := s.perms(env, original)
	if err != nil {
		return nil, err
	}
	// Asked once, since a directory that this state makes is not one to copy into.
	if into, _ := state.Once(ctx, intoKey{}, func() (bool, error) { return s.Subdir && hostfs.IsDir(to), nil }); into {
		to = filepath.Join(to, filepath.Base(from))
	}
	old, err := hostfs.Stat(to, false)
	if err != nil || old != nil && !s.Force {
		return state.Unchanged("%s exists, and force is not set", to), err
	}
	if !s.DirMode.Set {
		s.DirMode = hostfs.Searchable(perms.Mode)
	}
	if err := needParent(env, to, s.MakeDirs); err != nil {
		return nil, err
	}
	p := new(state.Plan)
	step := p.Add("copy "+from+" to "+to, withParent(to, perms.WithMode(s.DirMode), func(ctx context.Context) error {
		return s.copy(ctx, from, to, perms)
	})).Reports(to, from)
	if s.Force {
		step.Always()
	}
	if !s.Preserve {
		step.ReportsAll(perms.Changes(hostfs.Mine().WithMode(hostfs.ModeOf(original.Mode()))))
	}
	pinFile(ctx, from)
	pinFile(ctx, to)
	if env.Test && isPublic(original) && (old == nil || isPublic(old)) {
		err = predictCopy(ctx, env, step, from, to, old)
	}
	return p, err
}

type intoKey struct{}

func (s Copy) perms(env *module.Env, original fs.FileInfo) (hostfs.Perms, error) {
	perms := hostfs.PermsOf(original)
	if s.Preserve {
		return perms, nil
	}
	if s.Mode.Set {
		perms.Mode = s.Mode
	}
	owner, err := s.resolve(env)
	return owner.OrMine().WithMode(perms.Mode), err
}

// isPublic reports whether everyone may read a file, so that a report may show it.
func isPublic(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Mode()&0o004 != 0 }

func predictCopy(ctx context.Context, env *module.Env, step *state.Step, from, to string, old fs.FileInfo) error {
	file, err := fetch.Get(ctx, env, from)
	if err != nil {
		return err
	}
	diff, err := (&content{source: file}).diff(ctx, env, state.Ordinary, to, old)
	if diff != "" {
		step.Predicts("diff", diff)
	}
	return err
}

func (s Copy) copy(ctx context.Context, from, to string, perms hostfs.Perms) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return hostfs.Copy(ctx, from, to, func(original hostfs.Perms, top bool) hostfs.Perms {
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

// Precheck implements [state.Prechecker].
func (s Rename) Precheck() error {
	// Only the host knows what a variable holds.
	return hostfs.CheckAbsolute(slices.DeleteFunc([]string{s.Name, s.Source}, func(path string) bool { return strings.HasPrefix(path, "$") })...)
}

// Edits implements [state.Editor].
func (s Rename) Edits(*module.Env) []string {
	return []string{hostfs.ExpandVariables(s.Name), hostfs.ExpandVariables(s.Source)}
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
	case moving == nil && !coming, sameEntry(from, to):
		return state.Unchanged("There is nothing to move from %s", from), nil
	case old != nil && !s.Force:
		return state.Unchanged("%s exists, and force is not set", to), nil
	}
	if err := needParent(env, to, s.MakeDirs); err != nil {
		return nil, err
	}
	p := new(state.Plan)
	p.Add("move "+from+" to "+to, withParent(to, hostfs.Perms{}, func(ctx context.Context) error {
		return hostfs.Move(ctx, from, to)
	})).Reports(to, from)
	return p, nil
}

// sameEntry reports whether two paths are one name in one directory, as /bin/sh and /usr/bin/sh may be.
func sameEntry(first, second string) bool {
	firstDir, firstErr := os.Stat(filepath.Dir(first))
	secondDir, secondErr := os.Stat(filepath.Dir(second))
	return first == second || filepath.Base(first) == filepath.Base(second) && firstErr == nil && secondErr == nil && os.SameFile(firstDir, secondDir)
}
