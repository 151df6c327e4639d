// Package saltlib lends out the Salt that is installed on the controller: what
// its modules define, and the text of its Python files and of its libraries'.
package saltlib

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/base/tail"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/plugin"
)

//go:embed survey.py
var surveyProgram string

const surveyLimit = 2 * time.Minute

// Installation is one installed Salt. It runs nothing until it is asked something.
type Installation struct {
	Python string // absolute

	survey func() (*survey, error)
	memo   memo.Table
}

type survey struct {
	Version  string
	Places   map[string][]string // the folders or the file of a package, by its dotted name
	Families map[string][]string // the modules that may load under a name such as states.pkg, in order
}

// Open returns the installation of a Python program.
func Open(python string) (*Installation, error) {
	path, err := exec.LookPath(hostfs.Expand(python))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("must name the python program that Salt is installed for: %w", err)
	}
	in := &Installation{Python: path}
	in.survey = sync.OnceValues(func() (*survey, error) {
		s := new(survey)
		err := in.run(nil, s)
		for _, name := range withheld {
			delete(s.Places, name)
		}
		return s, err
	})
	return in, nil
}

// withheld is what describes or configures the controller's Python, and would mislead another.
var withheld = []string{"pip", "sitecustomize", "usercustomize", "__pycache__"}

func (in *Installation) run(request, answer any) error {
	ctx, cancel := context.WithTimeout(context.Background(), surveyLimit)
	defer cancel()
	input, err := json.Marshal(request)
	if err != nil {
		return err
	}
	var stderr tail.Buffer
	// -E, since what PYTHONPATH adds is no part of the installation.
	command := exec.CommandContext(ctx, in.Python, "-E", "-B", "-c", surveyProgram)
	command.Stdin, command.Stderr, command.WaitDelay = bytes.NewReader(input), &stderr, time.Second
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, answer)
	}
	if err != nil {
		return fmt.Errorf("salt_python (%s): %s", in.Python, cmp.Or(strings.TrimSpace(stderr.Last(500)), err.Error()))
	}
	return nil
}

// Lend returns what answers one borrower, which is sent no file twice unless it asks again. It is nil without an installation.
func (in *Installation) Lend() plugin.Library {
	if in == nil {
		return nil
	}
	var sent sync.Map
	return func(_ context.Context, question plugin.Question, subject string) (data.Value, error) {
		s, err := in.survey()
		if err != nil {
			return nil, err
		}
		switch question {
		case plugin.AskContents:
			return data.NewMap("version", s.Version, "packages", s.packages()), nil
		case plugin.AskFamily:
			return in.family(s, subject)
		case plugin.AskNames:
			return in.names(s, subject)
		case plugin.AskImport:
			return in.withImports(s, subject, &sent)
		case plugin.AskTemplate:
			return s.template(subject)
		}
		return nil, fmt.Errorf("salt_python has no answer to %.50q", question)
	}
}

func (s *survey) packages() []string {
	tops := map[string]bool{}
	for name := range s.Places {
		tops[topOf(name)] = true
	}
	return slices.Sorted(maps.Keys(tops))
}

type description struct {
	Functions []map[string]struct {
		Params, Required []string
		Open             bool
	}
	Words, Keywords []string
}

// describe parses modules. Their names come from the survey, never from a host.
func (in *Installation) describe(s *survey, modules, helpers []string) (*description, error) {
	return memo.Get(&in.memo, fmt.Sprint(modules, helpers), func() (*description, error) {
		paths := func(names []string) (paths []string) {
			for _, name := range names {
				if f, ok := s.locate(name); ok && f.name != "" {
					paths = append(paths, filepath.Join(f.dir, f.name))
				}
			}
			return paths
		}
		d := new(description)
		return d, in.run(map[string]any{"paths": append([]string{}, paths(modules)...), "helpers": paths(helpers)}, d)
	})
}

// lendable leaves out the modules whose files may not be read, such as links that lead elsewhere.
func (s *survey) lendable(modules []string) []string {
	return slices.DeleteFunc(slices.Clone(modules), func(name string) bool { f, ok := s.locate(name); return !ok || f.name == "" })
}

// family answers [plugin.AskFamily].
func (in *Installation) family(s *survey, subject string) (data.Value, error) {
	modules := s.lendable(s.Families[subject])
	if len(modules) == 0 {
		return nil, nil
	}
	var helpers []string
	if name, ok := strings.CutPrefix(subject, "states."); ok {
		helpers = s.Families["modules."+name] // a state hands its **kwargs on to them
	}
	d, err := in.describe(s, modules, helpers)
	if err != nil {
		return nil, err
	}
	functions := new(data.Map)
	for i, defined := range d.Functions {
		for _, name := range slices.Sorted(maps.Keys(defined)) {
			if !functions.Has(name) {
				functions.Set(name, new(data.List))
			}
			f := defined[name]
			functions.Get(name).(*data.List).Append(data.NewMap("module", modules[i], "params", f.Params, "required", f.Required, "open", f.Open))
		}
	}
	return data.NewMap("functions", functions, "words", d.Words, "keywords", d.Keywords), nil
}

// names answers [plugin.AskNames].
func (in *Installation) names(s *survey, kind string) (data.Value, error) {
	var families, modules []string
	for _, subject := range slices.Sorted(maps.Keys(s.Families)) {
		if family, ok := strings.CutPrefix(subject, kind+"."); ok {
			for _, module := range s.lendable(s.Families[subject]) {
				families, modules = append(families, family), append(modules, module)
			}
		}
	}
	if len(modules) == 0 {
		return nil, nil
	}
	d, err := in.describe(s, modules, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, defined := range d.Functions {
		for name := range defined {
			names = append(names, families[i]+"."+name)
		}
	}
	slices.Sort(names)
	return data.From(slices.Compact(names)), nil
}
