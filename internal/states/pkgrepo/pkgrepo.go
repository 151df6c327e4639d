// Package pkgrepo holds the states that add and remove package repositories.
//
// Tested on the real apt, and for the other managers only on their documented files.
// PPAs, Copr and key servers were not reached.
package pkgrepo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/atomicfile"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/pkg"
	"github.com/xssh/xssh/internal/modules/pkgrepo"
	"github.com/xssh/xssh/internal/pkgmgr"
	"github.com/xssh/xssh/internal/shell"
	"github.com/xssh/xssh/internal/state"
	"github.com/xssh/xssh/internal/textdiff"
)

func init() {
	state.Register("pkgrepo.managed", Managed{aptArguments: aptArguments{AptKey: true, AllowInsecureKey: true}})
	state.Register("pkgrepo.absent", Absent{})
}

// repository is the arguments that say which repository is meant.
type repository struct {
	Name string `arg:"name,required"` // For apt the repository's line, and otherwise its id.
	PPA  string `arg:"ppa"`           // apt: a Launchpad archive, as OWNER/NAME, instead of the name.
	Copr string `arg:"copr"`          // dnf: a Copr project, as OWNER/NAME, instead of the name.

	_ struct{} `unsupported:"ppa_auth keyid_ppa consolidate basedir repo root" inert:"strict_config"`
}

// Managed keeps a package repository configured, for apt, dnf or zypper.
type Managed struct {
	repository
	Enabled  arg.Opt[arg.Switch] `arg:"enabled"`    // Whether the repository is used; true unless given.
	Disabled arg.Opt[arg.Switch] `arg:"disabled"`   // The opposite of enabled.
	Comments []string            `arg:"comments"`   // Comments to write with it.
	Refresh  arg.Opt[bool]       `arg:"refresh"`    // apt: update the lists after a change; true unless given. zypper: refresh it automatically.
	Settings *data.Map           `arg:"keys,extra"` // dnf, zypper: humanname, and any key of a .repo file, such as baseurl, gpgcheck and gpgkey.
	aptArguments
}

// Validate implements [state.Validator].
func (s Managed) Validate() error {
	if s.Enabled.Set && s.Disabled.Set {
		return errors.New("enabled and disabled cannot be given together")
	}
	return s.validateKey()
}

func (s Managed) enabled() bool { return bool(s.Enabled.Or(!s.Disabled.Value)) }

// Plan implements [state.State].
func (s Managed) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	family, err := pkgrepo.Family(env)
	if err != nil {
		return nil, err
	}
	if family == "Debian" {
		return s.planApt(env, pkgrepo.AptFolder)
	}
	return s.planRepoFile(env, family, pkgrepo.RepoFolder(family))
}

// Absent removes a package repository.
type Absent struct {
	repository
	KeyID string `arg:"keyid"` // apt: also stop trusting this key.

	_ struct{} `inert:"file refresh refresh_db humanname" unknown:"warn"`
}

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	family, err := pkgrepo.Family(env)
	if err != nil {
		return nil, err
	}
	if family == "Debian" {
		return s.planApt(env, pkgrepo.AptFolder)
	}
	return s.planRepoFile(pkgrepo.RepoFolder(family))
}

// write adds a step for each edit, and returns the last. A file that is left empty is removed, except apt's main one.
func write(p *state.Plan, edits ...pkgrepo.Edit) (last *state.Step) {
	for _, e := range edits {
		if strings.TrimSpace(e.After) != "" || filepath.Base(e.Path) == "sources.list" {
			last = p.WriteFile(e.Path, e.Before, e.After, atomicfile.Options{Mode: arg.Mode{Bits: 0o644, Set: e.Before == ""}})
			continue
		}
		last = p.Add("remove "+e.Path, func(context.Context) error { return os.Remove(e.Path) }).
			Predicts("diff of "+e.Path, textdiff.Unified(e.Before, ""))
	}
	return last
}

// reportDifferences reports each of the keys whose value differs, as Salt does for a repository that was there.
func reportDifferences(step *state.Step, before, after *data.Map) {
	keys := before.Copy()
	keys.Update(after)
	keys.Delete("file")
	for _, key := range keys.Keys() {
		if !data.Equal(before.Get(key), after.Get(key)) {
			step.Reports(data.Str(key), data.NewMap("new", after.Get(key), "old", before.Get(key)))
		}
	}
}

func addCommand(p *state.Plan, summary string, argv ...string) *state.Step {
	return p.Add(summary, func(ctx context.Context) error {
		_, err := shell.Output(ctx, argv...)
		return err
	})
}

func addRefresh(p *state.Plan, env *module.Env, o pkgmgr.Options) {
	p.Add("update the package lists", func(ctx context.Context) error {
		h, err := pkg.Open(env)
		if err == nil {
			_, err = h.RefreshNow(ctx, o)
		}
		return err
	})
}
