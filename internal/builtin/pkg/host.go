package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
)

// host is the packages of this machine. It reads their database again only when its files have changed.
type host struct {
	pkgmgr.Manager

	mu           sync.Mutex
	database     *pkgmgr.Database
	readAt       string // the stamp of the database's files when it was read
	refreshedFor string // the stamp of the repositories' files at the last refresh
	justFresh    bool   // nothing was installed since then
}

type hostKey struct{}

// Open returns the run's one Host.
func Open(env *module.Env) (*host, error) {
	return memo.Get(env.Memo, hostKey{}, func() (*host, error) {
		manager, err := pkgmgr.For(env.Grains.Text("os_family"), env.Grains.Text("osarch"))
		return &host{Manager: manager}, err
	})
}

// stamp returns a text, never empty, that changes when any of the files does.
func stamp(patterns []string) string {
	text := []byte("files")
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Size() > 0 {
				text = fmt.Appendf(text, " %s %d %d", path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return string(text)
}

// Database returns what is installed. The caller must not change it.
func (h *host) Database(ctx context.Context) (*pkgmgr.Database, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	files, _ := h.Files()
	if now := stamp(files); now != h.readAt {
		database, err := h.Installed(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading the package database: %w", err)
		}
		h.database, h.readAt = database, now
	}
	return h.database, nil
}

// RefreshNow updates the package lists, and returns what the manager says it fetched.
func (h *host) RefreshNow(ctx context.Context, o pkgmgr.Options) (*data.Map, error) {
	_, files := h.Files()
	now := stamp(files)
	fetched, err := h.Refresh(ctx, o)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.refreshedFor, h.justFresh = now, true
	}
	return fetched, err
}

// RefreshIf obeys a "refresh" argument. If that is not given it refreshes once a run, and again after a repository has changed.
func (h *host) RefreshIf(ctx context.Context, refresh arg.Opt[bool], o pkgmgr.Options) error {
	_, files := h.Files()
	h.mu.Lock()
	stale := h.refreshedFor != stamp(files)
	h.mu.Unlock()
	if !refresh.Or(stale) {
		return nil
	}
	_, err := h.RefreshNow(ctx, o)
	return err
}

// track runs a change and returns the database as it was before and is after, even if the change fails.
func (h *host) track(ctx context.Context, change func() error) (before, after *pkgmgr.Database, err error) {
	if before, err = h.Database(ctx); err != nil {
		return new(pkgmgr.Database), new(pkgmgr.Database), err
	}
	failure := change()
	h.mu.Lock()
	h.readAt = ""
	h.mu.Unlock()
	if after, err = h.Database(ctx); err != nil {
		after = before
	}
	return before, after, errors.Join(failure, err)
}

// Change is how Salt reports one package.
func Change(before, after string) *data.Map { return data.NewMap("old", before, "new", after) }

// join prints the versions of one package as Salt does.
func join(versions []string) string { return strings.Join(versions, ",") }

func differences(before, after map[string][]string) *data.Map {
	changes := new(data.Map)
	all := map[string][]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, Change(join(before[name]), join(after[name])))
		}
	}
	return changes
}

// Newer returns the version that each package could be installed at or raised to, or "" if there is none.
func (h *host) Newer(ctx context.Context, names []string, o pkgmgr.Options) (map[string]string, error) {
	db, err := h.Database(ctx)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	offers, err := h.Available(ctx, names, o)
	newer := map[string]string{}
	for _, name := range names {
		candidate := offers[name].Candidate
		if !slices.ContainsFunc(db.Versions[name], func(version string) bool { return h.Compare(version, candidate) >= 0 }) {
			newer[name] = candidate
		}
	}
	return newer, err
}

// UpgradeAll upgrades every package, and returns what changed.
func (h *host) UpgradeAll(ctx context.Context, o pkgmgr.Options) (*data.Map, error) {
	before, after, err := h.track(ctx, func() error { return h.Upgrade(ctx, o) })
	return differences(before.Versions, after.Versions), err
}

// Uninstall removes packages, checks that they are gone, and returns what changed.
func (h *host) Uninstall(ctx context.Context, targets []pkgmgr.Target, purge bool, o pkgmgr.Options) (*data.Map, error) {
	before, after, err := h.track(ctx, func() error { return h.Remove(ctx, targets, purge, o) })
	for _, t := range targets {
		versions := after.Versions[t.Name]
		if err == nil && (t.Version == "" && versions != nil || slices.Contains(versions, t.Version) || purge && after.Leftovers[t.Name] != nil) {
			err = fmt.Errorf("%s is still there", t.Name)
		}
	}
	changes := differences(before.Versions, after.Versions)
	if purge && after.Leftovers != nil {
		changes = data.NewMap("removed", differences(before.Leftovers, after.Leftovers), "installed", changes)
	}
	return changes, err
}

// Removable returns those of the wanted packages that are there to be removed.
func (h *host) Removable(ctx context.Context, wanted []Want, purge bool, ignoreEpoch arg.Opt[bool]) ([]pkgmgr.Target, error) {
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	var targets []pkgmgr.Target
	for _, w := range wanted {
		if w.Version == "" && db.Versions[w.Name] != nil || db.Unfinished[w.Name] || purge && db.Leftovers[w.Name] != nil {
			targets = append(targets, pkgmgr.Target{Name: w.Name})
			continue
		}
		for _, version := range db.Versions[w.Name] {
			if h.Satisfies(version, w.Version, ignoreEpoch) {
				targets = append(targets, pkgmgr.Target{Name: w.Name, Version: version})
			}
		}
	}
	return targets, nil
}
