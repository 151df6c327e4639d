package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// installation is the arguments that pkg.install and the states that install share.
type installation struct {
	selection
	Refresh     arg.Opt[bool] `arg:"refresh"`              // Whether to update the package lists first. By default a state does so once a run.
	Sources     Wants         `arg:"sources,keyword"`      // Package files, each a map from the package's name to a URL or path.
	Reinstall   bool          `arg:"reinstall,keyword"`    // Install the packages again even if they are there.
	IgnoreEpoch arg.Opt[bool] `arg:"ignore_epoch,keyword"` // Whether to compare versions without their epochs.
	UpdateHolds bool          `arg:"update_holds,keyword"` // Change held packages too, and hold them again. apt always does.
	VerifySSL   arg.Opt[bool] `arg:"verify_ssl,keyword"`   // Check the certificate of the server that has the sources; true unless given.
	pkgmgr.Options
	pkgmgr.AptInstall

	// From stdin on they are arguments of cmd.run, with which Salt runs apt.
	_ struct{} `unsupported:"ignore_repo_failure advisory_ids stdin clean_env success_stdout success_stderr" inert:"resolve_capabilities scope cwd"`
}

// Validate implements [state.Validator].
func (in installation) Validate() error {
	if len(in.Pkgs.Value) > 0 && len(in.Sources) > 0 {
		return errors.New("pkgs and sources cannot be given together")
	}
	for _, w := range in.Sources {
		if w.Version == "" {
			return fmt.Errorf("sources must give a URL or path for %s", w.Name)
		}
	}
	if len(in.Sources) > 0 {
		return checkNames(Names(in.Sources)...)
	}
	return in.selection.Validate()
}

// Wanted returns the packages to install.
func (in installation) Wanted(h *host) []Want {
	if len(in.Sources) == 0 {
		return h.Wanted(in.selection)
	}
	wants := make([]Want, len(in.Sources))
	for i, w := range in.Sources {
		wants[i] = Want{Name: h.Normalize(w.Name), Source: w.Version}
	}
	return wants
}

// sourceKey is the URL of a package file whose version a state has learnt.
type sourceKey string

// SourceVersion returns the version of the package in a source, which a state fetches for that only once.
func (in installation) SourceVersion(ctx context.Context, env *module.Env, h *host, url string) (string, error) {
	return state.Once(ctx, sourceKey(url), func() (string, error) {
		dir, err := os.MkdirTemp("", "xssh-pkg-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		file, err := in.fetch(ctx, env, url, filepath.Join(dir, "package"+h.Extension()))
		if err != nil {
			return "", err
		}
		return h.Inspect(ctx, file)
	})
}

// fetch returns the path of a package file: its own if that will do, or else the one given.
func (in installation) fetch(ctx context.Context, env *module.Env, url, path string) (string, error) {
	found, err := fetch.Find(ctx, env, fetch.List{{URL: url}}, fetch.Verify{SkipVerify: true, VerifySSL: in.VerifySSL}, path)
	if err != nil {
		return "", err
	}
	if found.Path != "" && filepath.Ext(found.Path) == filepath.Ext(path) {
		return found.Path, nil
	}
	stream, err := found.Open(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, stream)
	return path, errors.Join(err, file.Close())
}

// Apply installs packages from the lists as they are, and returns what changed, even if it fails.
func (in installation) Apply(ctx context.Context, env *module.Env, h *host, wants []Want) (*data.Map, error) {
	if len(wants) == 0 {
		return new(data.Map), nil
	}
	dir, err := os.MkdirTemp("", "xssh-pkg-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	targets, err := in.resolve(ctx, env, h, wants, dir)
	if err != nil {
		return nil, err
	}
	in.SysUpgrade = arg.Some(in.upgradesSystem(h, arg.Some(false)))
	in.Options.AptInstall = in.AptInstall
	before, after, err := h.track(ctx, func() error {
		return in.despiteHolds(ctx, h, Names(wants), func() error { return h.Install(ctx, targets, in.Options) })
	})
	changes := differences(before.Versions, after.Versions)
	for _, t := range targets {
		if (t.Move == pkgmgr.Repeat && err == nil || before.Tags[t.Name] != after.Tags[t.Name]) && !changes.Has(t.Name) {
			changes.Set(t.Name, change(join(before.Versions[t.Name]), join(after.Versions[t.Name])))
		}
	}
	return changes, err
}

// upgradesSystem reports whether the installation is to upgrade all else too. For wouldRefresh, see takeFresh.
func (in installation) upgradesSystem(h *host, wouldRefresh arg.Opt[bool]) bool {
	return h.Traits().UpgradesOnInstall && len(in.Sources) == 0 && in.SysUpgrade.Or(h.takeFresh(wouldRefresh))
}

// resolve fetches the sources into a folder, and turns conditions into exact versions.
func (in installation) resolve(ctx context.Context, env *module.Env, h *host, wants []Want, dir string) ([]pkgmgr.Target, error) {
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := in.choose(ctx, h, only(wants, Want.pinned))
	if err != nil {
		return nil, err
	}
	targets := make([]pkgmgr.Target, len(wants))
	for i, w := range wants {
		t := pkgmgr.Target{Name: w.Name, Version: chosen[w.Name], Tag: cmp.Or(w.Tag, db.Tags[w.Name]), Foreign: db.Foreign[w.Name]}
		if w.Source != "" {
			if t.File, err = in.fetch(ctx, env, w.Source, filepath.Join(dir, fmt.Sprint(i, h.Extension()))); err != nil {
				return nil, err
			}
			if t.Version, err = state.Once(ctx, sourceKey(w.Source), func() (string, error) { return h.Inspect(ctx, t.File) }); err != nil {
				return nil, err
			}
		}
		t.Move = in.move(h, db.Versions[w.Name], t.Version)
		targets[i] = t
	}
	return targets, nil
}

// choose returns for each package the manager's own candidate if that meets the conditions, and
// otherwise the newest version that does. With an error, it returns those that it could choose.
func (in installation) choose(ctx context.Context, h *host, wants []Want) (map[string]string, error) {
	if len(wants) == 0 {
		return nil, nil
	}
	chosen, err := h.Candidates(ctx, tagged(wants), in.Options)
	unmet := only(wants, func(w Want) bool {
		return w.pinned() && (chosen[w.Name] == "" || !h.Satisfies(chosen[w.Name], w.Version, in.IgnoreEpoch))
	})
	if err != nil || len(unmet) == 0 {
		return chosen, err
	}
	offered, err := h.Versions(ctx, tagged(unmet), in.Options)
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, w := range unmet {
		versions := offered[w.Name]
		if at := slices.IndexFunc(versions, func(version string) bool { return h.Satisfies(version, w.Version, in.IgnoreEpoch) }); at >= 0 {
			chosen[w.Name] = versions[at]
			continue
		}
		delete(chosen, w.Name)
		errs = append(errs, fmt.Errorf("no version of %s matches %s; the repositories have %s", w.Name, w.Version, cmp.Or(list(versions), "none")))
	}
	return chosen, errors.Join(errs...)
}

func (in installation) move(h *host, installed []string, version string) pkgmgr.Move {
	switch {
	case len(installed) == 0:
		return pkgmgr.Add
	case in.Reinstall && (version == "" || slices.Contains(installed, version)):
		return pkgmgr.Repeat
	case version != "" && h.Compare(version, installed[len(installed)-1]) < 0:
		return pkgmgr.Lower
	}
	return pkgmgr.Raise
}
