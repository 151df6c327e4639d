package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/pkg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// The os_family grains whose repositories are managed.
const debian, redHat, suse = "Debian", "RedHat", "Suse"

// locate returns the host's os_family, and the folder where that keeps its repositories.
func locate(env *module.Env) (family, dir string, err error) {
	family = env.Grains.Text("os_family")
	dir, ok := map[string]string{debian: "/apt", redHat: "/yum.repos.d", suse: "/zypp/repos.d"}[family]
	if !ok {
		return "", "", fmt.Errorf("xssh manages the repositories of apt, dnf and zypper, not those of %s", family)
	}
	return family, env.SystemPath("/etc" + dir), nil
}

// repository is the arguments that say which repository is meant.
type repository struct {
	Name string `arg:"name,required"` // For apt the repository's line, and otherwise its id.
	PPA  string `arg:"ppa"`           // apt: a Launchpad archive, as OWNER/NAME, instead of the name.
	Copr string `arg:"copr"`          // dnf: a Copr project, as OWNER/NAME, instead of the name.

	_ struct{} `unsupported:"ppa_auth keyid_ppa consolidate basedir repo root" inert:"strict_config"`
}

// Edits implements [state.Editor]. Which file has the repository shows only once all are read.
func (repository) Edits(env *module.Env) []string {
	_, dir, err := locate(env)
	if err != nil {
		return nil
	}
	sources, _ := filepath.Glob(dir + "/sources.list.d/*")
	repos, _ := filepath.Glob(dir + "/*.repo")
	return slices.Concat([]string{dir, dir + "/sources.list"}, sources, repos)
}

// definition is a repository as it should be.
type definition struct {
	repository
	details
	renewKey bool // compare the signing key even if it is named by its id, or the source is disabled
}

// newDefinition returns the defaults of a definition.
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

// Edits implements [state.Editor].
func (s definition) Edits(env *module.Env) []string {
	if s.File == "" {
		return s.repository.Edits(env)
	}
	return append(s.repository.Edits(env), s.File)
}

func (s definition) enabled() bool { return bool(s.Enabled.Or(!s.Disabled.Value)) }

// Plan implements [state.State].
func (s definition) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	family, dir, err := locate(env)
	if err != nil {
		return nil, err
	}
	warnings, err := s.judgeSettings(family)
	if err != nil {
		return nil, err
	}
	if family != debian {
		return s.planRepoFile(env, family, dir)
	}
	p, err := s.planApt(ctx, env, dir)
	if p != nil {
		p.Warnings = append(p.Warnings, warnings...)
	}
	return p, err
}

// judgeSettings refuses a key that is a slip. apt reads none of the others, so there they earn a warning.
func (s definition) judgeSettings(family string) (warnings []string, err error) {
	unread := s.Settings.Copy()
	// Trees give these to every package manager.
	unread.Delete("humanname")
	unread.Delete("name")
	if warnings, err = arg.SpecOf(reflect.TypeOf(s)).Swallow(unread); err != nil || family != debian {
		return nil, err
	}
	// Salt gives them to the command that asks the key server.
	for _, name := range []string{"env", "timeout"} {
		if s.KeyID != nil && data.Truth(unread.Get(name)) {
			return nil, fmt.Errorf("xssh does not support the argument %q", name)
		}
	}
	return warnings, nil
}

// removal is a repository that should not be there.
type removal struct {
	repository
	KeyID  string        `arg:"keyid"`  // apt: with the source, also stop trusting this key.
	AptKey arg.Opt[bool] `arg:"aptkey"` // apt: False is refused beside keyid, since only a key that all sources trust can be removed.

	_ struct{} `unsupported:"keydir" inert:"file refresh refresh_db humanname" unknown:"warn"`
}

// Validate implements [state.Validator].
func (s removal) Validate() error {
	if s.KeyID != "" && plainID(s.KeyID) == "" {
		return fmt.Errorf("keyid must be a key's id or fingerprint, not %q", s.KeyID)
	}
	if s.KeyID != "" && !s.AptKey.Or(true) {
		return errors.New("xssh does not support keyid with aptkey: False; remove the keyring with file.absent")
	}
	return nil
}

// Plan implements [state.State].
func (s removal) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	family, dir, err := locate(env)
	if err != nil {
		return nil, err
	}
	if family == debian {
		return s.planApt(env, dir)
	}
	return s.planRepoFile(dir)
}

// write adds a step for each edit, and returns the last, or nil.
func write(p *state.Plan, edits ...fileEdit) (last *state.Step) {
	for _, e := range edits {
		if !e.removes() {
			last = p.WriteFile(e.Path, e.Before, e.After, atomicfile.Options{Mode: arg.Mode{Bits: 0o644, Set: e.Before == ""}})
			continue
		}
		last = p.Add("remove "+e.Path, func(ctx context.Context) error { return hostfs.Unlink(ctx, e.Path) }).
			Predicts("diff of "+e.Path, textdiff.Unified(e.Before, ""))
	}
	return last
}

// writeChanges is write for a repository that was there. As Salt does, it reports each key whose
// value differs. If none does, as when only other lines or comments change, it reports the diffs.
func writeChanges(p *state.Plan, before, after *data.Map, edits ...fileEdit) {
	keys, changes := before.Copy(), new(data.Map)
	keys.Update(after)
	keys.Delete("file")
	for _, key := range keys.Keys() {
		if !data.Equal(before.Get(key), after.Get(key)) {
			changes.Set(key, data.NewMap("new", after.Get(key), "old", before.Get(key)))
		}
	}
	for i, e := range edits {
		step, key := write(p, e), "diff"
		if i > 0 || e.removes() {
			key = "diff of " + e.Path
		}
		if changes.Len() == 0 {
			step.Reports(key, textdiff.Unified(e.Before, e.After))
		} else if i == len(edits)-1 {
			step.ReportsAll(changes)
		}
	}
}

// removes reports whether the file is to go: one that is left empty does, except apt's main one.
func (e fileEdit) removes() bool {
	return strings.TrimSpace(e.After) == "" && filepath.Base(e.Path) != "sources.list"
}

func addCommand(p *state.Plan, summary string, argv ...string) *state.Step {
	return p.Add(summary, func(ctx context.Context) error {
		if err := alter.BeforeProgram(ctx); err != nil {
			return err
		}
		_, err := shell.Output(ctx, argv...)
		return err
	})
}

func addRefresh(p *state.Plan, env *module.Env, o pkgmgr.Options) {
	p.Add("update the package lists", func(ctx context.Context) error {
		h, err := pkg.Open(env)
		if err == nil {
			_, err = h.RefreshNow(pkgmgr.WithWarnings(ctx, &p.Warnings), o)
		}
		return err
	})
}
