package pkgmgr

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

type zypper struct{ rpm }

// Exit statuses of zypper that only inform.
const (
	zypperNoRepos       = 6
	zypperRebootNeeded  = 102
	zypperRestartNeeded = 103
	zypperNotFound      = 104
	zypperReposSkipped  = 106
	zypperScriptFailed  = 107
)

func (zypper) tool(o Options) *call {
	return command("zypper", "--non-interactive").with(o).
		addIf(o.SkipVerify, "--no-gpg-checks").addIf(o.GPGAutoImport, "--gpg-auto-import-keys").
		allow(zypperRebootNeeded, zypperRestartNeeded)
}

// withLists starts a transaction that uses the package lists as they are.
func (m zypper) withLists(o Options, subcommand string) *call {
	return m.tool(o).add("--no-refresh", subcommand).allow(zypperReposSkipped)
}

func (m zypper) query(ctx context.Context, o Options, subcommand string, arguments ...string) (string, error) {
	return m.output(ctx, m.tool(o).add("--quiet", "--no-refresh", subcommand).addIf(o.FromRepo != "", "--repo", o.FromRepo).
		add(arguments...).allow(zypperReposSkipped, zypperNotFound, zypperNoRepos))
}

// change runs a transaction. It is not quiet, since that would hide what a failed script printed.
func (m zypper) change(ctx context.Context, c *call) error {
	err := m.run(ctx, c)
	exit := shell.Exited(err, zypperScriptFailed)
	if exit == nil {
		return err
	}
	const quoted = 12
	printed := exit.Stdout + exit.Stderr
	if _, afterSummary, found := strings.Cut(printed, "(y): y\n"); found {
		printed = afterSummary
	}
	lines := strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' })
	if last := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "scriptlet failed") }); last >= 0 {
		lines = lines[:last+1]
	}
	Warn(ctx, m.Log, "zypper made the change, but a package's script failed:\n"+strings.Join(lines[max(0, len(lines)-quoted):], "\n"))
	return nil
}

// parseTable returns the rows of a table, with the version from the named column.
func parseTable(out, versionHeading string) (rows []rpmRow) {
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
			rows = append(rows, rpmRow{row["Name"] + "." + row["Arch"], row[versionHeading]})
		}
	}
	return rows
}

func bareNames(names []string) []string {
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i], _ = splitArchitecture(name)
	}
	return bare
}

func (m zypper) search(ctx context.Context, names []string, o Options) ([]rpmRow, error) {
	out, err := m.query(ctx, o, "search", append([]string{"--details", "--match-exact", "--type", "package"}, bareNames(names)...)...)
	return parseTable(out, "Version"), err
}

func (m zypper) Versions(ctx context.Context, names []string, o Options) (map[string][]string, error) {
	rows, err := m.search(ctx, names, o)
	return m.versionsIn(rows), err
}

// Candidates asks info, which heeds priorities and vendors, but tells of one architecture only. For another, the newest version has to do.
func (m zypper) Candidates(ctx context.Context, names []string, o Options) (map[string]string, error) {
	out, err := m.query(ctx, o, "info", append([]string{"--type", "package"}, bareNames(names)...)...)
	candidates, fields, known := map[string]string{}, map[string]string{}, map[string]bool{}
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(line, ":")
		key = strings.TrimRight(key, " ") // the lines of a description stay indented
		if fields[key] = strings.TrimSpace(value); key == "Arch" {
			candidates[m.Normalize(fields["Name"]+"."+fields["Arch"])], known[fields["Name"]] = fields["Version"], true
		}
	}
	untold := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		bare, _ := splitArchitecture(name)
		return candidates[name] != "" || !known[bare]
	})
	if err != nil || len(untold) == 0 {
		return candidates, err
	}
	versions, err := m.Versions(ctx, untold, o)
	for name, version := range firstOf(versions) {
		if slices.Contains(untold, name) {
			candidates[name] = version
		}
	}
	return candidates, err
}

func (m zypper) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := m.query(ctx, o, "list-updates")
	return firstOf(m.versionsIn(parseTable(out, "Available Version"))), err
}

func (m zypper) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	return nil, m.run(ctx, m.tool(o).add("--quiet", "refresh").allow(zypperNoRepos))
}

func (m zypper) Install(ctx context.Context, targets []Target, o Options) error {
	targets, err := m.nameArchitectures(targets, func(names []string) ([]rpmRow, error) { return m.search(ctx, names, o) })
	if err != nil {
		return err
	}
	return m.change(ctx, m.withLists(o, "install").add("--auto-agree-with-licenses").
		addIf(o.FromRepo != "", "--from", o.FromRepo).addIf(o.NoRecommends, "--no-recommends").
		addIf(anyMove(targets, Lower), "--oldpackage").addIf(anyMove(targets, Repeat), "--force").add(words(targets)...))
}

func (m zypper) Remove(ctx context.Context, targets []Target, _ bool, o Options) error {
	return m.change(ctx, m.withLists(o, "remove").add(words(targets)...))
}

func (m zypper) Upgrade(ctx context.Context, o Options) error {
	subcommand := "update"
	if o.DistUpgrade.Value {
		subcommand = "dist-upgrade"
	}
	return m.change(ctx, m.withLists(o, subcommand).add("--auto-agree-with-licenses").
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
