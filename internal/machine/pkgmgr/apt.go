package pkgmgr

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
)

type apt struct{ system }

func (apt) Compare(a, b string) int { return compareDebian(a, b) }
func (apt) Extension() string       { return ".deb" }

func (apt) Files() (database, repositories []string) {
	return []string{dpkgStatus, dpkgJournal}, []string{"/etc/apt/sources.list", "/etc/apt/sources.list.d/*"}
}

func (m apt) Normalize(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); arch == m.arch || arch == "all" || arch == "any" {
		return bare
	}
	return name
}

func (m apt) Installed(context.Context) (*Database, error) {
	entries, err := m.entries()
	db := &Database{Versions: make(map[string][]string, len(entries)), Leftovers: map[string][]string{}, Unfinished: map[string]bool{}}
	var provided []string
	for _, e := range entries {
		switch e.status {
		case "installed", "triggers-pending", "triggers-awaited":
			db.Versions[e.name] = []string{e.version}
			provided = append(provided, e.provides)
		case "config-files":
			db.Leftovers[e.name] = []string{e.version}
		case "half-installed", "unpacked", "half-configured":
			db.Unfinished[e.name] = true
		}
	}
	db.Provides = among(provided)
	return db, err
}

func (m apt) Available(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	out, err := m.output(ctx, command("apt-cache", "-q", "policy").addIf(o.FromRepo != "", "-t", o.FromRepo).add(names...))
	all := map[string]Offer{}
	var name string
	var offer Offer
	for line := range strings.Lines(out) {
		fields := strings.Fields(strings.Replace(line, " *** ", "     ", 1))
		switch indent := len(line) - len(strings.TrimLeft(line, " *")); {
		case len(fields) == 1 && indent == 0:
			name, offer = m.Normalize(strings.TrimSuffix(fields[0], ":")), Offer{}
		case len(fields) == 2 && fields[0] == "Candidate:" && fields[1] != "(none)":
			offer.Candidate = fields[1]
		case len(fields) >= 2 && indent == 5 && !strings.Contains(fields[1], "/"):
			offer.Versions = append(offer.Versions, fields[0])
			all[name] = offer
		}
	}
	return all, err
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
	lists, err := os.Stat("/var/lib/apt/lists")
	if err == nil && o.CacheValidTime > 0 && time.Since(lists.ModTime()) < time.Duration(o.CacheValidTime)*time.Second {
		return nil, nil
	}
	out, err := m.output(ctx, command("apt-get", "-q", "update").with(o))
	fetched := new(data.Map)
	for line := range strings.Lines(out) {
		verdict, list, _ := strings.Cut(strings.TrimSpace(line), " ")
		verdict, _, _ = strings.Cut(verdict, ":")
		if size := strings.LastIndex(list, " ["); size >= 0 {
			list = list[:size]
		}
		if changed, ok := map[string]any{"Get": true, "Hit": nil, "Ign": false, "Err": false}[verdict]; ok {
			fetched.Set(list, changed)
		}
	}
	return fetched, err
}

// get starts an apt-get that asks no question.
func (m apt) get(o Options) *call {
	c := command("apt-get", "-q", "-y").with(o)
	c.env = append(c.env, "DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1")
	return c.addIf(o.ForceConfNew, "-o", "DPkg::Options::=--force-confnew").
		addIf(!o.ForceConfNew, "-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef").
		addIf(o.ForceYes, "--allow-remove-essential", "--allow-change-held-packages").
		addIf(o.ForceYes || o.AllowDowngrades, "--allow-downgrades").
		addIf(o.SkipVerify, "--allow-unauthenticated").
		addIf(o.FromRepo != "", "-t", o.FromRepo)
}

func (m apt) Install(ctx context.Context, targets []Target, o Options) error {
	o.AllowDowngrades = o.AllowDowngrades || targets[0].Move == Lower
	return m.run(ctx, m.get(o).
		addIf(o.InstallRecommends.Value, "--install-recommends").
		addIf(!o.InstallRecommends.Or(true), "--no-install-recommends").
		addIf(o.OnlyUpgrade, "--only-upgrade").
		addIf(targets[0].Move == Repeat, "--reinstall").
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
	return m.run(ctx, command("apt-mark").addIf(hold, "hold").addIf(!hold, "unhold").add(names...))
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
