package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("git.present", Present{Bare: true}) }

// Present creates an empty repository.
type Present struct {
	Name        string `arg:"name,required"`    // The folder.
	Force       bool   `arg:"force"`            // Delete what it holds if it is not such a repository.
	Bare        bool   `arg:"bare"`             // Give it no work tree; true unless given.
	Template    string `arg:"template"`         // The folder of templates for git init.
	SeparateDir string `arg:"separate_git_dir"` // Keep the repository here, apart from its work tree.
	Shared      string `arg:"shared"`           // Who else may write to it: group, all, or a mode in quotes.
	Runner
}

// Validate implements [state.Validator].
func (s Present) Validate() error {
	if s.Bare && s.SeparateDir != "" {
		return errors.New(`a bare repository takes no "separate_git_dir"`)
	}
	_, err := s.sharing()
	return errors.Join(err, checkDir(s.Name))
}

// Plan implements [state.State].
func (s Present) Plan(context.Context, *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	if s.At(s.Name).Exists(s.Bare) {
		return p, nil
	}
	old, err := occupants(s.Name, s.Force, "force")
	if len(old) > 0 {
		p.Add("empty "+s.Name, func(ctx context.Context) error {
			// Nothing is deleted for a git that cannot run.
			if _, err := s.In("/").Run(ctx, "--version"); err != nil {
				return err
			}
			return removeEntries(ctx, s.Name, old)
		}).Reports("forced init", true)
	}
	args := []string{"init"}
	if s.Bare {
		args = append(args, "--bare")
	}
	shared, _ := s.sharing()
	for option, value := range map[string]string{"--template=": s.Template, "--separate-git-dir=": s.SeparateDir, "--shared=": shared} {
		if value != "" {
			args = append(args, option+value)
		}
	}
	p.Add("create a repository in "+s.Name, func(ctx context.Context) error {
		_, err := s.In("/").Run(ctx, append(args, "--", s.Name)...)
		return err
	}).Reports("new", s.Name)
	return p, err
}

// sharing returns the value of --shared. YAML drops the zero that git wants before a mode.
func (s Present) sharing() (string, error) {
	shared := strings.ToLower(s.Shared)
	if shared != "" && strings.Trim(shared, "01234567") == "" {
		return "0" + strings.TrimLeft(shared, "0"), nil
	}
	if !slices.Contains([]string{"", "true", "false", "umask", "group", "all", "world", "everybody"}, shared) {
		return "", fmt.Errorf(`the argument "shared" must be true, false, umask, group, all or a mode, not %q`, s.Shared)
	}
	return shared, nil
}
