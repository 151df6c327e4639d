package pkgmgr

import (
	"context"
	"errors"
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

func (pacman) Files() (database, repositories []string) {
	return []string{pacmanDatabase}, []string{"/etc/pacman.conf", "/etc/pacman.d/*"}
}

func (pacman) tool(o Options, operation string) *call {
	return command("pacman", operation, "--noconfirm", "--noprogressbar").with(o)
}

// Installed reads the database's folders, which are called NAME-VERSION-RELEASE.
func (m pacman) Installed(context.Context) (*Database, error) {
	folders, err := m.read(pacmanDatabase)
	db := &Database{Versions: map[string][]string{}}
	for folder := range strings.FieldsSeq(folders) {
		if parts := strings.Split(folder, "-"); len(parts) > 2 {
			db.Versions[strings.Join(parts[:len(parts)-2], "-")] = []string{strings.Join(parts[len(parts)-2:], "-")}
		}
	}
	db.Provides = func(ctx context.Context, name string) bool { return m.run(ctx, command("pacman", "-T", name)) == nil }
	return db, err
}

// Available offers one version of each package: that of the first repository to have it.
func (m pacman) Available(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	out, err := m.output(ctx, command("pacman", "-Si").add(inRepository(o.FromRepo, names)...))
	if exit := shell.Exited(err, 1); exit != nil && strings.Contains(exit.Stderr, "was not found") {
		out, err = exit.Stdout, nil
	}
	all := map[string]Offer{}
	var name string
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
		case len(fields) == 3 && fields[0] == "Name":
			name = fields[2]
		case len(fields) == 3 && fields[0] == "Version" && all[name].Candidate == "":
			all[name] = Offer{Candidate: fields[2], Versions: fields[2:]}
		}
	}
	return all, err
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
