package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.tidied", Tidied{Matches: []string{".*"}, RmLinks: true}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Tidied deletes what is old or large from a directory. Only a limit above 0 is tested,
// and of two either is enough unless the arguments say otherwise. With none, all that matches is deleted.
type Tidied struct {
	Name           string       `arg:"name,required"`             // The directory's path.
	Age            arg.Opt[int] `arg:"age"`                       // The age, in days, from which to delete.
	Matches        []string     `arg:"matches"`                   // Regular expressions for the start of the names to delete.
	RmDirs         bool         `arg:"rmdirs"`                    // Delete directories too, with all that they hold, unless a file in them is too young or excluded.
	Size           string       `arg:"size"`                      // The size from which to delete, such as 10M.
	Exclude        []string     `arg:"exclude"`                   // Regular expressions for names to spare.
	FullPathMatch  bool         `arg:"full_path_match"`           // Match the whole path instead of the name.
	TimeComparison string       `arg:"time_comparison"`           // Which time gives the age: atime, mtime or ctime.
	Operator       string       `arg:"age_size_logical_operator"` // AND to delete only what is both old and large.
	AgeSizeOnly    string       `arg:"age_size_only"`             // Use just one test: age or size.
	RmLinks        bool         `arg:"rmlinks"`                   // Delete symbolic links too.

	_ struct{} `unsupported:"followlinks" unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Tidied) Precheck() error {
	if s.AgeSizeOnly == "False" {
		s.AgeSizeOnly = ""
	}
	if only := strings.ToLower(s.AgeSizeOnly); only == "age" && !s.Age.Set || only == "size" && s.Size == "" {
		return fmt.Errorf("age_size_only is %s, but no %[1]s is given", only)
	}
	_, _, sizeErr := hostfs.ParseSize(cmp.Or(s.Size, "0"))
	return errors.Join(
		hostfs.CheckAbsolute(s.Name), sizeErr,
		// Salt takes a misspelt word for the default, which may delete far more.
		oneOf("time_comparison", s.TimeComparison, "atime", "mtime", "ctime"),
		oneOf("age_size_logical_operator", s.Operator, "and", "or"),
		oneOf("age_size_only", s.AgeSizeOnly, "age", "size"),
	)
}

func oneOf(argument, given string, words ...string) error {
	if given != "" && !slices.Contains(words, strings.ToLower(given)) {
		return fmt.Errorf("%s must be %s, not %q", argument, strings.Join(words, " or "), given)
	}
	return nil
}

// Plan implements [state.State].
func (s Tidied) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	top, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	if exists, err := hostfs.DirExists(top); err != nil {
		return nil, err
	} else if !exists {
		return state.PendingIf(env.Test && state.MayAppear(ctx, top), fmt.Errorf("%s is not a directory", top))
	}
	// The second look is at these alone: what programs have created meanwhile is for the next run.
	names, err := state.Once(ctx, tidiedKey{}, func() ([]string, error) { return s.list(top) })
	if err != nil {
		return nil, err
	}
	doomed := &cleaning{top: top, names: slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		info, err := hostfs.Stat(filepath.Join(top, name), false)
		return info == nil && err == nil
	})}
	p := new(state.Plan)
	return p, doomed.plan(p, false)
}

type tidiedKey struct{}

func (s Tidied) list(top string) (names []string, err error) {
	size, _, err := hostfs.ParseSize(cmp.Or(s.Size, "0"))
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(s.AgeSizeOnly) {
	case "age":
		size = 0
	case "size":
		s.Age.Value = 0
	}
	err = hostfs.Walk(top, func(name string, info fs.FileInfo) error {
		due, err := s.due(filepath.Join(top, name), info, size)
		if !due || err != nil {
			return err
		}
		names = append(names, name)
		return fs.SkipDir
	})
	return names, err
}

func (s Tidied) due(path string, info fs.FileInfo, size int64) (bool, error) {
	if info.IsDir() && !s.RmDirs || hostfs.IsLink(info) && !s.RmLinks {
		return false, nil
	}
	if matched, err := s.named(path, s.Matches); !matched || err != nil {
		return false, err
	}
	if spared, err := s.spared(path, info, size); spared || err != nil || !info.IsDir() {
		return !spared, err
	}
	// A directory's times say nothing of the files that are written inside it.
	due := true
	err := hostfs.Walk(path, func(name string, info fs.FileInfo) (err error) {
		var spared bool
		if below := filepath.Join(path, name); info.IsDir() {
			spared, err = s.named(below, s.Exclude)
		} else {
			spared, err = s.spared(below, info, size)
		}
		due = due && !spared
		return err
	})
	return due, err
}

// spared reports whether a file is excluded, or falls short of the limits.
func (s Tidied) spared(path string, info fs.FileInfo, size int64) (bool, error) {
	if excluded, err := s.named(path, s.Exclude); excluded || err != nil {
		return true, err
	}
	when, modified, changed, err := hostfs.Times(path, false)
	if err != nil {
		return true, unlessMissing(err, true)
	}
	switch strings.ToLower(s.TimeComparison) {
	case "mtime":
		when = modified
	case "ctime":
		when = changed
	}
	var met []bool
	if s.Age.Value > 0 {
		met = append(met, int(midnight(time.Now()).Sub(midnight(when)).Hours()/24) >= s.Age.Value)
	}
	if size > 0 {
		met = append(met, !info.IsDir() && !hostfs.IsLink(info) && info.Size() >= size)
	}
	if len(met) == 0 || strings.EqualFold(s.Operator, "and") {
		return slices.Contains(met, false), nil
	}
	return !slices.Contains(met, true), nil
}

func (s Tidied) named(path string, patterns []string) (bool, error) {
	if !s.FullPathMatch {
		path = filepath.Base(path)
	}
	return startsWithAny(path, patterns)
}

// midnight returns a time's local date, in a zone whose days are all equally long.
func midnight(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func startsWithAny(text string, patterns []string) (bool, error) {
	for _, pattern := range patterns {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := compiled.Match(text); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
