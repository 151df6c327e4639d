package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/pkg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// The os_family grains whose repositories are managed.
const debian, redHat, suse = "Debian", "RedHat", "Suse"

// etc is a variable for tests.
var etc = "/etc"

// locate returns the host's os_family, and the folder where that keeps its repositories.
func locate(env *module.Env) (family, folder string, err error) {
	family = env.Grains.Text("os_family")
	folder, ok := map[string]string{debian: "/apt", redHat: "/yum.repos.d", suse: "/zypp/repos.d"}[family]
	if !ok {
		return "", "", fmt.Errorf("xssh manages the repositories of apt, dnf and zypper, not those of %s", family)
	}
	return family, etc + folder, nil
}

// repository is the arguments that say which repository is meant.
type repository struct {
	Name string `arg:"name,required"` // For apt the repository's line, and otherwise its id.
	PPA  string `arg:"ppa"`           // apt: a Launchpad archive, as OWNER/NAME, instead of the name.
	Copr string `arg:"copr"`          // dnf: a Copr project, as OWNER/NAME, instead of the name.

	_ struct{} `unsupported:"ppa_auth keyid_ppa consolidate basedir repo root" inert:"strict_config"`
}

// definition is a repository as it should be.
type definition struct {
	repository
	details
	renewKey bool // fetch the signing key even if nothing else changes
}

// newDefinition returns the defaults of a Definition.
func newDefinition() definition {
	return definition{details: details{aptArguments: aptArguments{AptKey: true, AllowInsecureKey: true}}}
}

// details is the arguments that pkgrepo.managed and pkg.mod_repo share.
type details struct {
	Enabled  arg.Opt[arg.Switch] `arg:"enabled"`    // Whether the repository is used. Unless given, the state enables it and the function leaves it as it is.
	Disabled arg.Opt[arg.Switch] `arg:"disabled"`   // The opposite of enabled.
	Comments []string            `arg:"comments"`   // Comments to write with it.
	Refresh  arg.Opt[bool]       `arg:"refresh"`    // apt: update the lists after a change; true unless given. zypper: refresh it automatically.
	Settings *data.Map           `arg:"keys,extra"` // dnf, zypper: humanname, and any key of a .repo file, such as baseurl, gpgcheck and gpgkey.
	aptArguments
}

// Validate implements [state.Validator].
func (s definition) Validate() error {
	if s.Enabled.Set && s.Disabled.Set {
		return errors.New("enabled and disabled cannot be given together")
	}
	return s.validateKey()
}

func (s definition) enabled() bool { return bool(s.Enabled.Or(!s.Disabled.Value)) }

// Plan implements [state.State].
func (s definition) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	family, folder, err := locate(env)
	if err != nil {
		return nil, err
	}
	if family == debian {
		return s.planApt(env, folder)
	}
	return s.planRepoFile(env, family, folder)
}

// removal is a repository that should not be there.
type removal struct {
	repository
	KeyID string `arg:"keyid"` // apt: also stop trusting this key.

	_ struct{} `inert:"file refresh refresh_db humanname" unknown:"warn"`
}

// Plan implements [state.State].
func (s removal) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	family, folder, err := locate(env)
	if err != nil {
		return nil, err
	}
	if family == debian {
		return s.planApt(env, folder)
	}
	return s.planRepoFile(folder)
}

// write adds a step for each edit, and returns the last. A file that is left empty is removed, except apt's main one.
func write(p *state.Plan, edits ...fileEdit) (last *state.Step) {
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
