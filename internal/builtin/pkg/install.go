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
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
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

	_ struct{} `inert:"resolve_capabilities"`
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

// SourceVersion returns the version of the package in a source.
func (in installation) SourceVersion(ctx context.Context, env *module.Env, h *host, url string) (string, error) {
	folder, err := os.MkdirTemp("", "xssh-pkg-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	file, err := in.fetch(ctx, env, url, filepath.Join(folder, "package"+h.Extension()))
	if err != nil {
		return "", err
	}
	return h.Inspect(ctx, file)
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
	folder, err := os.MkdirTemp("", "xssh-pkg-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	targets, err := in.resolve(ctx, env, h, wants, folder)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	in.SysUpgrade, h.justFresh = arg.Some(in.SysUpgrade.Or(h.justFresh)), false
	h.mu.Unlock()
	before, after, err := h.track(ctx, func() error {
		return in.despiteHolds(ctx, h, Names(wants), func() error { return in.installByMove(ctx, h, targets) })
	})
	changes := differences(before.Versions, after.Versions)
	for _, t := range targets {
		if t.Move == pkgmgr.Repeat && err == nil && !changes.Has(t.Name) {
			changes.Set(t.Name, Change(join(before.Versions[t.Name]), join(after.Versions[t.Name])))
		}
	}
	return changes, err
}

func (in installation) installByMove(ctx context.Context, h *host, targets []pkgmgr.Target) error {
	batches := make([][]pkgmgr.Target, pkgmgr.Repeat+1)
	for _, t := range targets {
		batches[t.Move] = append(batches[t.Move], t)
	}
	for _, batch := range batches {
		if len(batch) == 0 {
			continue
		}
		if err := h.Install(ctx, batch, in.Options); err != nil {
			return err
		}
	}
	return nil
}

// resolve fetches the sources into a folder, and turns conditions into exact versions.
func (in installation) resolve(ctx context.Context, env *module.Env, h *host, wants []Want, folder string) ([]pkgmgr.Target, error) {
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	var offers map[string]pkgmgr.Offer
	if conditional := slices.DeleteFunc(slices.Clone(wants), func(w Want) bool { return w.Version == "" || w.Version == wantLatest }); len(conditional) > 0 {
		if offers, err = h.Available(ctx, Names(conditional), in.Options); err != nil {
			return nil, err
		}
	}
	targets := make([]pkgmgr.Target, len(wants))
	for i, w := range wants {
		t := pkgmgr.Target{Name: w.Name}
		switch {
		case w.Source != "":
			if t.File, err = in.fetch(ctx, env, w.Source, filepath.Join(folder, fmt.Sprint(i, h.Extension()))); err == nil {
				t.Version, err = h.Inspect(ctx, t.File)
			}
		case w.Version != "" && w.Version != wantLatest:
			t.Version, err = in.Choose(h, w, offers[w.Name])
		}
		if err != nil {
			return nil, err
		}
		t.Move = in.move(h, db.Versions[w.Name], t.Version)
		targets[i] = t
	}
	return targets, nil
}

// Choose returns the manager's own candidate if it meets the conditions, and otherwise the newest version that does.
func (in installation) Choose(h *host, w Want, offer pkgmgr.Offer) (string, error) {
	for _, version := range append([]string{offer.Candidate}, offer.Versions...) {
		if version != "" && h.Satisfies(version, w.Version, in.IgnoreEpoch) {
			return version, nil
		}
	}
	return "", fmt.Errorf("no version of %s matches %s; the repositories have %s", w.Name, w.Version, cmp.Or(strings.Join(offer.Versions, ", "), "none"))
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
