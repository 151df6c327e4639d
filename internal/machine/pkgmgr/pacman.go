package pkgmgr

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

type pacman struct{ system }

const pacmanDatabase = "/var/lib/pacman/local"

func (pacman) Compare(a, b string) int      { return comparePacman(a, b) }
func (pacman) Normalize(name string) string { return name }
func (pacman) Extension() string            { return ".pkg.tar" }
func (pacman) Traits() Traits               { return Traits{UpgradesOnInstall: true} }

func (pacman) Files() (database, repositories []string) {
	return []string{pacmanDatabase}, []string{"/etc/pacman.conf", "/etc/pacman.d/*"}
}

func (pacman) tool(o Options, operation string) *call {
	c := command("pacman", operation, "--noconfirm", "--noprogressbar").with(o)
	c.lockFile = "/var/lib/pacman/db.lck"
	return c
}

// Installed reads the database's folders, which are called NAME-VERSION-RELEASE.
func (m pacman) Installed(context.Context) (*Database, error) {
	dirs, err := m.read(pacmanDatabase)
	db := &Database{Versions: map[string][]string{}}
	for dir := range strings.FieldsSeq(dirs) {
		if parts := strings.Split(dir, "-"); len(parts) > 2 {
			db.Versions[strings.Join(parts[:len(parts)-2], "-")] = []string{strings.Join(parts[len(parts)-2:], "-")}
		}
	}
	db.Providers = func(ctx context.Context, name string) []string {
		out, _ := m.output(ctx, command("pacman", "-Qq", name)) // it fails if there is none
		return strings.Fields(out)
	}
	return db, err
}

// Candidates returns the version in the first repository that has the package.
func (m pacman) Candidates(ctx context.Context, names []string, o Options) (map[string]string, error) {
	out, err := m.output(ctx, command("pacman", "-Si").add(inRepository(o.FromRepo, names)...))
	if exit := shell.Exited(err, 1); exit != nil && strings.Contains(exit.Stderr, "was not found") {
		err = nil
	}
	candidates := map[string]string{}
	var name string
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
		case len(fields) == 3 && fields[0] == "Name":
			name = fields[2]
		case len(fields) == 3 && fields[0] == "Version" && candidates[name] == "":
			candidates[name] = fields[2]
		}
	}
	return candidates, err
}

// Versions has only the candidates, since a repository holds one version.
func (m pacman) Versions(ctx context.Context, names []string, o Options) (map[string][]string, error) {
	candidates, err := m.Candidates(ctx, names, o)
	versions := map[string][]string{}
	for name, version := range candidates {
		versions[name] = []string{version}
	}
	return versions, err
}

func (m pacman) Groups(ctx context.Context, names []string) (map[string][]string, error) {
	return m.groups(ctx, "-Sg", names)
}

func (m pacman) InstalledGroups(ctx context.Context, names []string) (map[string][]string, error) {
	return m.groups(ctx, "-Qg", names)
}

func (m pacman) groups(ctx context.Context, query string, names []string) (map[string][]string, error) {
	out, err := m.output(ctx, command("pacman", query).add(names...))
	// The exit status of -Qg is the number of its errors.
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		unknown := strings.Count(exit.Stderr, "error: group '")
		if strings.Count(exit.Stderr, "error:") == unknown && exit.Code == max(unknown, 1) {
			err = nil // some name is no group
		}
	}
	groups := map[string][]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			groups[fields[0]] = append(groups[fields[0]], fields[1])
		}
	}
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	// A package beats a group of the same name.
	packages, err := m.Candidates(ctx, slices.Sorted(maps.Keys(groups)), Options{})
	maps.DeleteFunc(groups, func(name string, _ []string) bool { return packages[name] != "" })
	return groups, err
}

func inRepository(repository string, names []string) []string {
	names = slices.Clone(names)
	for i := range names {
		if repository != "" {
			names[i] = repository + "/" + names[i]
		}
	}
	return names
}

func (m pacman) Upgrades(ctx context.Context, _ Options) (map[string]string, error) {
	out, err := m.output(ctx, command("pacman", "-Su", "--print-format", "%n %v"))
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			upgrades[fields[0]] = fields[1]
		}
	}
	return upgrades, err
}

func (m pacman) Inspect(ctx context.Context, file string) (string, error) {
	out, err := m.output(ctx, command("pacman", "-Qp", file))
	_, version, _ := strings.Cut(strings.TrimSpace(out), " ")
	return version, err
}

func (m pacman) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	return nil, m.run(ctx, m.tool(o, "-Sy"))
}

func (m pacman) Install(ctx context.Context, targets []Target, o Options) error {
	switch {
	case o.SkipVerify:
		return errors.New("pacman has no skip_verify: set SigLevel in pacman.conf")
	case targets[0].File != "":
		return m.run(ctx, m.tool(o, "-U").add(words(targets)...))
	}
	return m.run(ctx, m.tool(o, "-S").addIf(o.SysUpgrade.Value, "--sysupgrade").add(inRepository(o.FromRepo, words(targets))...))
}

func (m pacman) Remove(ctx context.Context, targets []Target, purge bool, o Options) error {
	return m.run(ctx, m.tool(o, "-R").addIf(purge, "--recursive").add(Names(targets)...))
}

func (m pacman) Upgrade(ctx context.Context, o Options) error { return m.run(ctx, m.tool(o, "-Su")) }
