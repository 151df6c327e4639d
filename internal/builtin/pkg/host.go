package pkg

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/xssh/xssh/internal/salt/state"
)

// host is the packages of this machine. It reads their database again only when its files have changed.
type host struct {
	pkgmgr.Manager
	root string
	log  *slog.Logger

	mu       sync.Mutex
	database *pkgmgr.Database
	readAt   string // the stamp of the database's files when it was read
	lists    lists
}

type hostKey struct{}

// Open returns the run's one host.
func Open(env *module.Env) (*host, error) {
	return memo.Get(env.Memo, hostKey{}, func() (*host, error) {
		manager, err := pkgmgr.For(env.Grains.Text("os_family"), pkgmgr.Host{Arch: env.Grains.Text("osarch"), Root: env.Root, Log: env.Log, Stopping: state.Stopping})
		return &host{Manager: manager, root: env.Root, log: env.Log}, err
	})
}

// stamp returns a text, never empty, that changes when any of the files does.
func (h *host) stamp(patterns []string) string {
	text := []byte("files")
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(h.root + pattern)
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
	if now := h.stamp(files); now != h.readAt {
		database, err := h.Installed(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot read the package database: %w", err)
		}
		h.database, h.readAt = database, now
	}
	return h.database, nil
}

// track runs a change and returns the database as it was before and is after, even if the change fails.
func (h *host) track(ctx context.Context, work func() error) (before, after *pkgmgr.Database, err error) {
	if before, err = h.Database(ctx); err != nil {
		return new(pkgmgr.Database), new(pkgmgr.Database), err
	}
	failure := work()
	h.mu.Lock()
	h.readAt = ""
	h.mu.Unlock()
	if after, err = h.Database(ctx); err != nil {
		after = before
	}
	return before, after, errors.Join(failure, err)
}

// change is how Salt reports one package.
func change(before, after string) *data.Map { return data.NewMap("old", before, "new", after) }

// join prints the versions of one package as Salt does.
func join(versions []string) string { return strings.Join(versions, ",") }

func differences(before, after map[string][]string) *data.Map {
	changes := new(data.Map)
	all := map[string][]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, change(join(before[name]), join(after[name])))
		}
	}
	return changes
}

// Newer returns the version that each package could be installed at or raised to, or "" if there is none.
func (h *host) Newer(ctx context.Context, wants []Want, o pkgmgr.Options) (map[string]string, error) {
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	candidates, err := h.Candidates(ctx, tagged(wants), o)
	newer := map[string]string{}
	for _, name := range Names(wants) {
		candidate := candidates[name]
		if !slices.ContainsFunc(db.Versions[name], func(version string) bool { return h.Compare(version, candidate) >= 0 }) {
			newer[name] = candidate
		}
	}
	return newer, err
}

// upgradeAll upgrades every package, and returns what changed.
func (h *host) upgradeAll(ctx context.Context, o pkgmgr.Options) (*data.Map, error) {
	before, after, err := h.track(ctx, func() error { return h.Upgrade(ctx, o) })
	return differences(before.Versions, after.Versions), err
}

// Uninstall removes packages, checks that they are gone, and returns what changed.
func (h *host) Uninstall(ctx context.Context, targets []pkgmgr.Target, purge bool, o pkgmgr.Options) (*data.Map, error) {
	before, after, err := h.track(ctx, func() error { return h.Remove(ctx, targets, purge, o) })
	for _, t := range targets {
		versions := after.Versions[t.Name]
		if err == nil && (t.Version == "" && versions != nil || slices.Contains(versions, t.Version) || purge && after.Leftovers[t.Name] != nil) {
			err = fmt.Errorf("the package manager succeeded, but %s is still installed", t.Name)
		}
	}
	changes := differences(before.Versions, after.Versions)
	if purge && after.Leftovers != nil {
		changes = data.NewMap("removed", differences(before.Leftovers, after.Leftovers), "installed", changes)
	}
	return changes, err
}

// withMembers adds the installed members of the groups among the packages.
func (h *host) withMembers(ctx context.Context, db *pkgmgr.Database, wanted []Want) ([]Want, error) {
	unknown := only(wanted, func(w Want) bool { return db.Versions[w.Name] == nil })
	if at := slices.IndexFunc(unknown, func(w Want) bool { return strings.HasPrefix(w.Name, "@") }); at >= 0 {
		return nil, fmt.Errorf("xssh cannot tell what is installed of the group %s: name its packages", unknown[at].Name)
	}
	grouper, ok := h.Manager.(pkgmgr.Grouper)
	if !ok || len(unknown) == 0 {
		return wanted, nil
	}
	groups, err := grouper.InstalledGroups(ctx, Names(unknown))
	wanted = slices.Clone(wanted)
	for _, group := range unknown {
		for _, member := range groups[group.Name] {
			wanted = append(wanted, Want{Name: member, Version: group.Version})
		}
	}
	return wanted, err
}

// Removable returns those of the wanted packages that are there to be removed. A name may be a pattern, or with pacman a group.
func (h *host) Removable(ctx context.Context, wanted []Want, purge bool, ignoreEpoch arg.Opt[bool]) ([]pkgmgr.Target, error) {
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	if wanted, err = h.withMembers(ctx, db, wanted); err != nil {
		return nil, err
	}
	known := slices.Concat(slices.Collect(maps.Keys(db.Versions)), slices.Collect(maps.Keys(db.Leftovers)), slices.Collect(maps.Keys(db.Unfinished)))
	var targets []pkgmgr.Target
	add := func(t pkgmgr.Target) {
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	for _, w := range wanted {
		for _, name := range expand([]string{w.Name}, known) {
			if w.Version == "" && db.Versions[name] != nil || db.Unfinished[name] || purge && db.Leftovers[name] != nil {
				add(pkgmgr.Target{Name: name})
				continue
			}
			for _, version := range db.Versions[name] {
				if h.Satisfies(version, w.Version, ignoreEpoch) {
					add(pkgmgr.Target{Name: name, Version: version})
				}
			}
		}
	}
	return targets, nil
}
