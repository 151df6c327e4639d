package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.patch", Patch{}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Patch applies a patch to a file or directory with the patch program, if all of it applies.
type Patch struct {
	Name   string     `arg:"name,required"`   // The file or directory.
	Source fetch.List `arg:"source,required"` // The patch.
	fetch.Verify
	fetch.Template
	Options string       `arg:"options"` // Further options for the patch program.
	Strip   arg.Opt[int] `arg:"strip"`   // How many leading parts to drop from the patch's paths.

	_ struct{} `unsupported:"reject_file" unknown:"warn"`
}

// Sources implements [state.Sourcer].
func (s Patch) Sources() []state.Source { return s.Source.Sources(s.Engine.Use(state.Read)) }

// Precheck implements [state.Prechecker].
func (s Patch) Precheck() error {
	_, err := s.options()
	return errors.Join(hostfs.CheckAbsolute(s.Name), err)
}

// Edits implements [state.Editor].
func (s Patch) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Patch) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	if info, err := hostfs.Stat(path, true); err != nil {
		return nil, err
	} else if info == nil || !info.IsDir() && !info.Mode().IsRegular() {
		return missing(ctx, env, path)
	}
	argv, err := s.command(path)
	if err != nil {
		return nil, err
	}
	text, err := state.Once(ctx, sourcedKey{}, func() (string, error) {
		file, err := fetch.Find(ctx, env, s.Source, s.Verify, path)
		if err != nil {
			return "", err
		}
		return s.Render(ctx, file, nil)
	})
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	run := func(ctx context.Context, more ...string) (shell.Result, error) {
		return shell.Command{Argv: slices.Concat(argv[:1], more, argv[1:]), Stdin: strings.NewReader(text)}.Run(ctx)
	}
	forward, err := run(ctx, "--forward", "--batch", "--dry-run")
	if err != nil {
		return nil, err
	}
	if forward.Code != 0 {
		if reverse, err := run(ctx, "--reverse", "--force", "--dry-run"); err != nil || reverse.Code == 0 {
			return state.Unchanged("The patch has been applied"), err
		}
		return nil, errors.New("the patch does not apply cleanly, so nothing was changed:\n" + forward.Stdout + forward.Stderr)
	}
	p := new(state.Plan)
	p.Add("patch "+path, func(ctx context.Context) error {
		if err := announcePatched(ctx, path, forward.Stdout); err != nil {
			return err
		}
		result, err := run(ctx, "--forward", "--batch")
		if err != nil {
			return err
		}
		p.Changes.Set("pid", result.Pid)
		p.Changes.Set("retcode", result.Code)
		p.Changes.Set("stdout", strings.TrimSpace(result.Stdout))
		p.Changes.Set("stderr", strings.TrimSpace(result.Stderr))
		if result.Code != 0 {
			return fmt.Errorf("patch ended with status %d", result.Code)
		}
		return nil
	}).Predicts("diff", text).MayRepeat() // a patch with too little context fits again
	return p, nil
}

// announcePatched finds the files that a patch changes in what its dry run has printed.
func announcePatched(ctx context.Context, path, printed string) error {
	var paths []string
	if !hostfs.IsDir(path) {
		paths = []string{path}
	}
	last := path
	for line := range strings.Lines(printed) {
		verb, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if verb == "Hunk" {
			paths = append(paths, last+".orig") // patch keeps a copy of a file that did not match exactly
		}
		if verb != "checking" && verb != "patching" || !hostfs.IsDir(path) {
			continue
		}
		name, source, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "file "), "symbolic link "), " (renamed from ")
		name, _, _ = strings.Cut(name, " (copied from ")
		for _, name := range []string{strings.TrimSuffix(source, ")"), name} {
			if words, err := shlex.Split(name); err == nil && len(words) == 1 {
				name = words[0]
			}
			if name != "" {
				last = filepath.Join(path, name)
				paths = append(paths, last)
			}
		}
	}
	return alter.Before(ctx, alter.Content, paths...)
}

func (s Patch) options() ([]string, error) {
	options, err := shlex.Split(s.Options)
	for _, option := range options {
		for _, reserved := range []string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"} {
			if strings.HasPrefix(option, reserved) {
				return nil, fmt.Errorf("the option %s is not allowed", option)
			}
		}
	}
	return options, err
}

func (s Patch) command(path string) ([]string, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	argv := append([]string{"patch"}, options...)
	if !hostfs.IsDir(path) {
		return append(argv, path), nil
	}
	if s.Strip.Set {
		argv = append(argv, "-p"+strconv.Itoa(s.Strip.Value))
	}
	return append(argv, "-d", path), nil
}
