package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/machine/shell"
)

type apt struct{ system }

// exactNames keeps apt from reading an unknown name with a dot or a plus as a regular expression.
const exactNames = "--option=APT::Cmd::Pattern-Only=true"

func (apt) Compare(a, b string) int { return compareDebian(a, b) }
func (apt) Extension() string       { return ".deb" }
func (apt) Traits() Traits          { return Traits{LiftsHolds: true} }

func (apt) Files() (database, repositories []string) {
	return []string{dpkgStatus, dpkgJournal}, []string{"/etc/apt/sources.list", "/etc/apt/sources.list.d/*"}
}

func (m apt) Normalize(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); arch == m.Arch || arch == "all" || arch == "any" {
		return bare
	}
	return name
}

func (m apt) Installed(context.Context) (*Database, error) {
	entries, err := m.entries()
	db := &Database{Versions: make(map[string][]string, len(entries)), Leftovers: map[string][]string{}, Unfinished: map[string]bool{}}
	provided := map[string]string{}
	for _, e := range entries {
		switch e.status {
		case "installed", "triggers-pending", "triggers-awaited":
			db.Versions[e.name] = []string{e.version}
			if e.provides != "" {
				provided[e.name] = e.provides
			}
		case "config-files":
			db.Leftovers[e.name] = []string{e.version}
		case "half-installed", "unpacked", "half-configured":
			db.Unfinished[e.name] = true
		}
	}
	db.Providers = among(provided)
	return db, err
}

func (m apt) policy(ctx context.Context, names []string, o Options) (candidates map[string]string, versions map[string][]string, err error) {
	out, err := m.output(ctx, command("apt-cache", "-q", exactNames, "policy").addIf(o.FromRepo != "", "-t", o.FromRepo).add(names...))
	candidates, versions = map[string]string{}, map[string][]string{}
	var name string
	for line := range strings.Lines(out) {
		fields := strings.Fields(strings.Replace(line, " *** ", "     ", 1))
		switch indent := len(line) - len(strings.TrimLeft(line, " *")); {
		case len(fields) == 1 && indent == 0:
			name = m.Normalize(strings.TrimSuffix(fields[0], ":"))
			delete(versions, name)
		case len(fields) == 2 && fields[0] == "Candidate:" && fields[1] != "(none)":
			candidates[name] = fields[1]
		case len(fields) >= 2 && indent == 5 && !strings.Contains(fields[1], "/"):
			versions[name] = append(versions[name], fields[0])
		}
	}
	return candidates, versions, err
}

func (m apt) Candidates(ctx context.Context, names []string, o Options) (map[string]string, error) {
	candidates, _, err := m.policy(ctx, names, o)
	return candidates, err
}

func (m apt) Versions(ctx context.Context, names []string, o Options) (map[string][]string, error) {
	_, versions, err := m.policy(ctx, names, o)
	return versions, err
}

func (m apt) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := m.output(ctx, m.upgrade(o).add("--just-print"))
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "Conf" {
			upgrades[m.Normalize(fields[1])] = strings.TrimPrefix(fields[2], "(")
		}
	}
	return upgrades, err
}

func (m apt) Inspect(ctx context.Context, file string) (string, error) {
	out, err := m.output(ctx, command("dpkg-deb", "--field", file, "Version"))
	return strings.TrimSpace(out), err
}

func (m apt) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	dir := m.Root + "/var/lib/apt/lists"
	lists, _ := os.Stat(dir)
	if lists != nil && o.CacheValidTime > 0 && time.Since(lists.ModTime()) < time.Duration(o.CacheValidTime)*time.Second {
		return nil, nil
	}
	out, err := m.output(ctx, command("apt-get", "-q", "update").with(o))
	fetched, failures := parseUpdate(out)
	if err == nil && len(failures) > 0 { // apt takes a server that it cannot reach for a mere warning
		err = fmt.Errorf("%w:\n%s", ErrStale, strings.Join(failures, "\n"))
	}
	if err != nil && lists != nil {
		// Otherwise cache_valid_time would take this for a good refresh.
		if undo := os.Chtimes(dir, time.Time{}, lists.ModTime()); !errors.Is(undo, os.ErrPermission) {
			err = errors.Join(err, undo)
		}
	}
	return fetched, err
}

// parseUpdate returns whether each list was fetched, and each failure with its reason.
func parseUpdate(out string) (fetched *data.Map, failures []string) {
	fetched = new(data.Map)
	var verdict string
	for line := range strings.Lines(out) {
		if line[0] == ' ' {
			if verdict == "Err" {
				failures[len(failures)-1] += ": " + strings.TrimSpace(line)
			}
			continue
		}
		var list string
		verdict, list, _ = strings.Cut(strings.TrimSpace(line), " ")
		verdict, _, _ = strings.Cut(verdict, ":")
		if size := strings.LastIndex(list, " ["); size >= 0 {
			list = list[:size]
		}
		if changed, ok := map[string]any{"Get": true, "Hit": nil, "Ign": false, "Err": false}[verdict]; ok {
			fetched.Set(list, changed)
		}
		if verdict == "Err" {
			failures = append(failures, list)
		}
	}
	return fetched, failures
}

// get starts an apt-get that asks no question.
func (m apt) get(o Options) *call {
	c := command("apt-get", "-q", "-y", exactNames).with(o)
	c.reasonAt = "The following packages have unmet dependencies"
	c.env = append(c.env, "DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1")
	return c.addIf(o.ForceConfNew, "-o", "DPkg::Options::=--force-confnew").
		addIf(!o.ForceConfNew, "-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef").
		addIf(o.ForceYes, "--allow-remove-essential", "--allow-change-held-packages").
		addIf(o.ForceYes || o.AllowDowngrades, "--allow-downgrades").
		addIf(o.SkipVerify, "--allow-unauthenticated").
		addIf(o.FromRepo != "", "-t", o.FromRepo)
}

func (m apt) Install(ctx context.Context, targets []Target, o Options) error {
	o.AllowDowngrades = o.AllowDowngrades || anyMove(targets, Lower)
	c := m.get(o).allow(o.AptInstall.SuccessRetcodes...)
	c.timeout, c.env = clock.Seconds(o.AptInstall.Timeout), shell.PrependPath(c.env, o.AptInstall.PrependPath)
	return m.run(ctx, c.
		addIf(o.InstallRecommends.Value, "--install-recommends").
		addIf(!o.InstallRecommends.Or(true), "--no-install-recommends").
		addIf(o.OnlyUpgrade, "--only-upgrade").
		addIf(anyMove(targets, Repeat), "--reinstall").
		add("install").add(words(targets)...))
}

func (m apt) Remove(ctx context.Context, targets []Target, purge bool, o Options) error {
	return m.run(ctx, m.get(Options{Env: o.Env}).addIf(purge, "purge").addIf(!purge, "remove").add(Names(targets)...))
}

func (m apt) upgrade(o Options) *call {
	return m.get(o).addIf(o.DistUpgrade.Value, "dist-upgrade").addIf(!o.DistUpgrade.Value, "upgrade")
}

func (m apt) Upgrade(ctx context.Context, o Options) error { return m.run(ctx, m.upgrade(o)) }

func (m apt) Holds(context.Context) ([]string, error) {
	entries, err := m.entries()
	var held []string
	for _, e := range entries {
		if e.selection == "hold" {
			held = append(held, e.name)
		}
	}
	return held, err
}

func (m apt) SetHold(ctx context.Context, names []string, hold bool) error {
	return m.run(ctx, command("apt-mark", exactNames).addIf(hold, "hold").addIf(!hold, "unhold").add(names...))
}

func (m apt) Unneeded(ctx context.Context) ([]string, error) {
	out, err := m.output(ctx, command("apt-get", "-q", "--just-print", "autoremove"))
	var names []string
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 1 && (fields[0] == "Remv" || fields[0] == "Purg") {
			names = append(names, m.Normalize(fields[1]))
		}
	}
	slices.Sort(names)
	return names, err
}
