package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("file.tidied", Tidied{Matches: []string{".*"}, Size: "0", RmLinks: true}, state.InProcess, state.MakesItsPath) }

// Tidied deletes what is old or large from a directory. Either test is enough
// unless the arguments say otherwise, and a limit of 0 is met by everything.
type Tidied struct {
	Name           string   `arg:"name,required"`             // The directory's path.
	Age            int      `arg:"age"`                       // The age, in days, from which to delete.
	Matches        []string `arg:"matches"`                   // Regular expressions for the start of the names to delete.
	RmDirs         bool     `arg:"rmdirs"`                    // Delete directories too, with all that they hold.
	Size           string   `arg:"size"`                      // The size from which to delete, such as 10M.
	Exclude        []string `arg:"exclude"`                   // Regular expressions for names to spare.
	FullPathMatch  bool     `arg:"full_path_match"`           // Match the whole path instead of the name.
	TimeComparison string   `arg:"time_comparison"`           // Which time gives the age: atime, mtime or ctime.
	Operator       string   `arg:"age_size_logical_operator"` // AND to delete only what is both old and large.
	AgeSizeOnly    string   `arg:"age_size_only"`             // Use just one test: age or size.
	RmLinks        bool     `arg:"rmlinks"`                   // Delete symbolic links too.

	_ struct{} `unsupported:"followlinks" unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Tidied) Precheck() error {
	if s.AgeSizeOnly == "False" {
		s.AgeSizeOnly = ""
	}
	_, _, sizeErr := hostfs.ParseSize(s.Size)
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
	if !hostfs.IsDir(top) {
		return state.PendingIf(env.Test && state.MayAppear(ctx, top), fmt.Errorf("%s is not a directory", top))
	}
	size, _, err := hostfs.ParseSize(s.Size)
	if err != nil {
		return nil, err
	}
	doomed := &cleaning{top: top}
	err = hostfs.Walk(top, func(name string, info fs.FileInfo) error {
		due, err := s.due(filepath.Join(top, name), info, size)
		if !due || err != nil {
			return err
		}
		doomed.names = append(doomed.names, name)
		return fs.SkipDir
	})
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	return p, doomed.plan(p, false)
}

func (s Tidied) due(path string, info fs.FileInfo, size int64) (bool, error) {
	if info.IsDir() && !s.RmDirs || hostfs.IsLink(info) && !s.RmLinks {
		return false, nil
	}
	when, modified, changed, err := hostfs.Times(path, false)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	switch strings.ToLower(s.TimeComparison) {
	case "mtime":
		when = modified
	case "ctime":
		when = changed
	}
	old := int(math.Abs(midnight(time.Now()).Sub(midnight(when)).Hours())/24) >= s.Age
	large := size == 0 || !info.IsDir() && !hostfs.IsLink(info) && info.Size() >= size
	due := old || large
	switch only := strings.ToLower(s.AgeSizeOnly); {
	case only == "age":
		due = old
	case only == "size":
		due = large
	case strings.EqualFold(s.Operator, "and"):
		due = old && large
	}
	if !s.FullPathMatch {
		path = info.Name()
	}
	matched, matchErr := startsWithAny(path, s.Matches)
	spared, spareErr := startsWithAny(path, s.Exclude)
	return due && matched && !spared, errors.Join(matchErr, spareErr)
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
