package pkgmgr

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/data"
)

type zypper struct{ rpm }

// Exit statuses of zypper that only inform.
const (
	zypperRebootNeeded  = 102
	zypperRestartNeeded = 103
	zypperNotFound      = 104
	zypperReposSkipped  = 106
)

func (zypper) tool(o Options) *call {
	return command("zypper", "--non-interactive", "--quiet").with(o).
		addIf(o.SkipVerify, "--no-gpg-checks").addIf(o.GPGAutoImport, "--gpg-auto-import-keys").
		allow(zypperRebootNeeded, zypperRestartNeeded)
}

// withLists starts a subcommand that uses the package lists as they are.
func (m zypper) withLists(o Options, subcommand string) *call {
	return m.tool(o).add("--no-refresh", subcommand).allow(zypperReposSkipped)
}

// parseTable returns the versions in one column of a table, by package.
func (m zypper) parseTable(out, versionHeading string) map[string][]string {
	versions := map[string][]string{}
	var headings []string
	for line := range strings.Lines(out) {
		cells := strings.Split(line, "|")
		if headings == nil && len(cells) > 1 {
			headings = cells
		} else if len(cells) == len(headings) {
			row := map[string]string{}
			for i, cell := range cells {
				row[strings.TrimSpace(headings[i])] = strings.TrimSpace(cell)
			}
			name := m.Normalize(row["Name"] + "." + row["Arch"])
			versions[name] = append(versions[name], row[versionHeading])
		}
	}
	return versions
}

func (m zypper) Available(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	c := m.withLists(o, "search").add("--details", "--match-exact", "--type", "package").addIf(o.FromRepo != "", "--repo", o.FromRepo)
	for _, name := range names {
		bare, _ := splitArchitecture(name)
		c.add(bare)
	}
	out, err := m.output(ctx, c.allow(zypperNotFound))
	return offers(m.parseTable(out, "Version"), compareRPM), err
}

func (m zypper) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := m.output(ctx, m.withLists(o, "list-updates").addIf(o.FromRepo != "", "--repo", o.FromRepo))
	upgrades := map[string]string{}
	for name, versions := range m.parseTable(out, "Available Version") {
		upgrades[name] = versions[0]
	}
	return upgrades, err
}

func (m zypper) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	return nil, m.run(ctx, m.tool(o).add("refresh"))
}

func (m zypper) Install(ctx context.Context, targets []Target, o Options) error {
	return m.run(ctx, m.withLists(o, "install").add("--auto-agree-with-licenses").
		addIf(o.FromRepo != "", "--from", o.FromRepo).addIf(o.NoRecommends, "--no-recommends").
		addIf(targets[0].Move == Lower, "--oldpackage").addIf(targets[0].Move == Repeat, "--force").add(words(targets)...))
}

func (m zypper) Remove(ctx context.Context, targets []Target, _ bool, o Options) error {
	return m.run(ctx, m.withLists(o, "remove").add(words(targets)...))
}

func (m zypper) Upgrade(ctx context.Context, o Options) error {
	subcommand := "update"
	if o.DistUpgrade.Value {
		subcommand = "dist-upgrade"
	}
	return m.run(ctx, m.withLists(o, subcommand).add("--auto-agree-with-licenses").
		addIf(o.FromRepo != "", "--repo", o.FromRepo).addIf(o.NoRecommends, "--no-recommends"))
}

func (m zypper) Holds(context.Context) ([]string, error) {
	text, err := m.read("/etc/zypp/locks")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var held []string
	for line := range strings.Lines(text) {
		if name, ok := strings.CutPrefix(line, "solvable_name:"); ok {
			held = append(held, strings.TrimSpace(name))
		}
	}
	return held, err
}

func (m zypper) SetHold(ctx context.Context, names []string, hold bool) error {
	return m.run(ctx, m.tool(Options{}).addIf(hold, "addlock").addIf(!hold, "removelock").add(names...))
}
