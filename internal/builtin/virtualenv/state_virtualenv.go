// Package virtualenv holds the state for a Python virtual environment.
//
// Tested on Debian's virtualenv 20 and on Python's own venv.
package virtualenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/pip"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("virtualenv.managed", Managed{})
	state.Register("virtualenv.manage", Managed{})
}

// Managed makes a virtual environment, and installs packages in it.
type Managed struct {
	Name string `arg:"name,required"` // The environment's folder.
	pip.Virtualenv
	pip.Index
	User            string          `arg:"user"`                 // Make and fill it as this user.
	Group           string          `arg:"group"`                // Make and fill it as this group.
	Dir             string          `arg:"cwd"`                  // The folder to run pip in.
	Proxy           string          `arg:"proxy"`                // The proxy for pip.
	Env             shell.Variables `arg:"env_vars"`             // Environment variables for pip.
	SharedEnv       shell.Variables `arg:"env"`                  // Environment variables for virtualenv and pip.
	Packages        arg.Words       `arg:"pip_pkgs"`             // Packages to install.
	Upgrade         bool            `arg:"pip_upgrade"`          // Install the newest versions that are allowed.
	IgnoreInstalled bool            `arg:"pip_ignore_installed"` // Install over what is there, on every run.
	ExistsAction    string          `arg:"pip_exists_action"`    // What pip does about a path that is in the way: s, i, w or b.
	NoCacheDir      bool            `arg:"pip_no_cache_dir"`     // Have pip use no cache.
	CacheDir        string          `arg:"pip_cache_dir"`        // The folder for pip's cache.
	FindLinks       arg.Words       `arg:"find_links"`           // Folders or pages that hold packages.
	NoIndex         bool            `arg:"no_index"`             // Use only find_links.
	Cert            string          `arg:"cert"`                 // A file of certificates for pip to trust.
	TrustedHosts    arg.Words       `arg:"trusted_host"`         // Hosts for pip to trust without a certificate.
	ExtraArgs       []data.Value    `arg:"extra_args"`           // More arguments for pip's command line: words, or maps from an option to its value.
	Timeout         string          `arg:"timeout"`              // How many seconds pip waits for a server.
	Log             string          `arg:"log"`                  // A file for pip's full log of what it changes.

	// Salt passes what it does not know on to pip.install, and that to cmd.run.
	_ struct{} `unsupported:"editable target source force_reinstall global_options install_options mirrors build no_install no_download allow_all_external allow_external allow_unverified"`
	_ struct{} `unsupported:"stdin clean_env prepend_path success_retcodes success_stdout success_stderr"`
	_ struct{} `unsupported:"pip_download,pip_download_cache" inert:"use_vt disable_version_check" unknown:"warn"`
}

func (s Managed) installation() pip.Installation {
	return pip.Installation{
		Pip:   pip.Pip{BinEnv: s.Name, User: s.User, Group: s.Group, Dir: s.Dir, Env: slices.Concat(s.SharedEnv, s.Env), Proxy: s.Proxy, Timeout: s.Timeout, Log: s.Log},
		Index: s.Index, FindLinks: s.FindLinks, NoIndex: s.NoIndex, Cert: s.Cert, TrustedHosts: s.TrustedHosts, ExtraArgs: s.ExtraArgs,
		Upgrade: s.Upgrade, IgnoreInstalled: s.IgnoreInstalled, ExistsAction: s.ExistsAction, NoCacheDir: s.NoCacheDir, CacheDir: s.CacheDir,
	}
}

// Validate implements [state.Validator].
func (s Managed) Validate() error {
	_, err := s.installation().Parse(pip.JoinConditions(s.Packages))
	return errors.Join(pip.CheckEnvironment(s.Name), err)
}

func (s Managed) python() string { return filepath.Join(s.Name, "bin/python") }

func (s Managed) pythonVersion(ctx context.Context) (string, error) {
	printed, err := shell.Command{Argv: []string{s.python(), "-V"}, User: s.User, MergeStderr: true}.Output(ctx)
	return strings.TrimSpace(printed), err
}

// Plan implements [state.State].
func (s Managed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	in := s.installation()
	if err := in.CheckRequirements(ctx, env); err != nil {
		return pip.Postpone(ctx, env, err)
	}
	if exists := hostfs.IsFile(s.python()); !exists || s.Clear {
		s.planCreate(ctx, env, p, exists)
	}
	packages := pip.JoinConditions(s.Packages)
	if len(packages)+len(s.Requirements) == 0 {
		return p, nil
	}
	var job *pip.Job
	var err error
	if p.Empty() {
		if job, err = in.Prepare(ctx, env, packages); err != nil {
			return pip.Postpone(ctx, env, err)
		}
		if job.Empty() || env.Test && job.Idle(ctx) {
			return p, nil
		}
	}
	step := p.Add("install its packages", func(ctx context.Context) error {
		if job == nil {
			if job, err = in.Prepare(ctx, env, packages); err != nil || job.Empty() {
				return err
			}
		}
		outcome, err := job.Run(ctx)
		if added, gone := outcome.After.Since(job.Before), job.Before.Since(outcome.After); len(added)+len(gone) > 0 {
			p.Changes.Set("packages", data.NewMap("new", listOrEmpty(added), "old", listOrEmpty(gone)))
		} else if p.Changes.Len() == 0 {
			p.Comment = "Already as declared"
		}
		return err
	})
	if s.Clear || job != nil && job.LeftToPip() {
		step.Always()
	}
	return p, nil
}

func (s Managed) planCreate(ctx context.Context, env *module.Env, p *state.Plan, exists bool) {
	// Clearing is for environments, never for a folder that holds something else.
	s.Clear = exists
	var cleared []string
	step := p.Add("make the environment "+s.Name, func(ctx context.Context) error {
		if _, err := s.Create(ctx, env, s.Name, shell.Command{User: s.User, Group: s.Group, Env: s.SharedEnv}); err != nil {
			if !exists {
				// venv links Python before it fails for want of pip, and the next run would take that for an environment.
				_ = os.Remove(s.python())
			} else if left, _ := pip.Freeze(ctx, env, s.installation().Pip); !slices.Equal(left, cleared) {
				p.Changes.Set("cleared_packages", cleared)
			}
			return err
		}
		version, err := s.pythonVersion(ctx)
		p.Changes.Set("new", version)
		return err
	})
	if exists {
		// An environment that is too broken to list must still be cleared.
		cleared, _ = pip.Freeze(ctx, env, s.installation().Pip)
		old, _ := s.pythonVersion(ctx)
		step.Reports("cleared_packages", cleared).Reports("old", old).Always()
	}
}

// listOrEmpty gives empty text for no packages, as Salt does.
func listOrEmpty(pins []string) any {
	if len(pins) == 0 {
		return ""
	}
	return pins
}
