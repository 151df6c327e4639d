package pkgmgr

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

// dnf drives dnf or yum.
type dnf struct {
	rpm
	program string
	five    bool // it is dnf 5
}

func (m dnf) tool(o Options) *call {
	c := command(m.program, "-q", "-y").with(o).addIf(o.SkipVerify, "--nogpgcheck")
	if o.FromRepo != "" {
		o.DisableRepo, o.EnableRepo = []string{"*"}, []string{o.FromRepo}
	}
	for _, repo := range o.DisableRepo {
		c.add("--disablerepo=" + repo)
	}
	for _, repo := range o.EnableRepo {
		c.add("--enablerepo=" + repo)
	}
	for _, setting := range o.SetOpt {
		c.add("--setopt=" + setting)
	}
	switch {
	case o.DisableExcludes == "":
		return c
	case !m.five:
		return c.add("--disableexcludes=" + o.DisableExcludes)
	case o.DisableExcludes == "all":
		return c.add("--setopt=disable_excludes=*")
	}
	return c.add("--setopt=disable_excludes=" + o.DisableExcludes)
}

// parseList reads rows of NAME.ARCH, VERSION and REPOSITORY, which yum wraps when they are long.
func parseList(out string) (rows []rpmRow) {
	out, _, _ = strings.Cut(out, "\nObsoleting ")
	fields := strings.Fields(out)
	for i := 0; i+2 < len(fields); i++ {
		if _, arch := splitArchitecture(fields[i]); arch != "" && arch != ".src" && strings.Contains(fields[i+1], "-") {
			rows = append(rows, rpmRow{fields[i], strings.TrimPrefix(fields[i+1], "0:")})
			i += 2
		}
	}
	return rows
}

// list returns the installed versions, and those on offer: all, or the one that dnf prefers.
func (m dnf) list(ctx context.Context, names []string, all bool, o Options) ([]rpmRow, error) {
	out, err := m.output(ctx, m.tool(o).add("list").addIf(all, "--showduplicates").add(names...))
	if exit := shell.Exited(err, 1); exit != nil {
		// With -q, dnf 5 does not even say that nothing matches.
		if said := strings.ToLower(strings.TrimSpace(exit.Stdout + exit.Stderr)); m.five && said == "" || strings.Contains(said, "no matching packages") {
			return nil, nil
		}
	}
	return parseList(out), err
}

func (m dnf) Candidates(ctx context.Context, names []string, o Options) (map[string]string, error) {
	rows, err := m.list(ctx, names, false, o)
	return firstOf(m.versionsIn(rows)), err
}

func (m dnf) Versions(ctx context.Context, names []string, o Options) (map[string][]string, error) {
	rows, err := m.list(ctx, names, true, o)
	return m.versionsIn(rows), err
}

func (m dnf) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	const someAvailable = 100
	out, err := m.output(ctx, m.tool(o).add("check-update").allow(someAvailable))
	return firstOf(m.versionsIn(parseList(out))), err
}

func (m dnf) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	if err := m.run(ctx, m.tool(o).add("clean", "expire-cache")); err != nil {
		return nil, err
	}
	// dnf passes over a repository that has skip_if_unavailable without a word.
	strict := m.run(ctx, m.tool(o).add("--setopt=*.skip_if_unavailable=0", "makecache"))
	if strict == nil {
		return nil, nil
	}
	if err := m.run(ctx, m.tool(o).add("makecache")); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrStale, strict)
}

// specs spells targets as NAME-VERSION.ARCH.
func specs(targets []Target) []string {
	spelt := words(targets)
	for i, t := range targets {
		if bare, arch := splitArchitecture(t.Name); t.File == "" && t.Version != "" {
			spelt[i] = bare + "-" + t.Version + arch
		}
	}
	return spelt
}

func (m dnf) Install(ctx context.Context, targets []Target, o Options) error {
	targets, err := m.nameArchitectures(targets, func(names []string) ([]rpmRow, error) { return m.list(ctx, names, true, o) })
	if err != nil {
		return err
	}
	repeats, targets := part(targets, Repeat)
	var lowers []Target
	if m.program == "yum" { // its install never lowers a version
		lowers, targets = part(targets, Lower)
	}
	for _, batch := range [][]Target{lowers, targets, repeats} {
		if len(batch) == 0 {
			continue
		}
		if err := m.transact(ctx, batch, o); err != nil {
			return err
		}
	}
	return nil
}

// transact runs one command. For targets that differ in their moves that is install, which upgrades only to a version that it is given.
func (m dnf) transact(ctx context.Context, targets []Target, o Options) error {
	if _, others := part(targets, targets[0].Move); len(others) == 0 {
		verb := [...]string{Add: "install", Raise: "upgrade", Lower: "downgrade", Repeat: "reinstall"}[targets[0].Move]
		return m.run(ctx, m.tool(o).add(verb).add(specs(targets)...))
	}
	if vague := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return t.Move != Raise || t.Version != "" }); len(vague) > 0 {
		candidates, err := m.Candidates(ctx, Names(vague), o)
		if err != nil {
			return err
		}
		for i, t := range targets {
			if slices.Contains(vague, t) {
				targets[i].Version = candidates[t.Name]
			}
		}
	}
	return m.run(ctx, m.tool(o).add("install").add(specs(targets)...))
}

func (m dnf) Remove(ctx context.Context, targets []Target, _ bool, o Options) error {
	return m.run(ctx, m.tool(o).add("remove").add(specs(targets)...))
}

func (m dnf) Upgrade(ctx context.Context, o Options) error {
	return m.run(ctx, m.tool(o).add("upgrade"))
}

// Holds needs the versionlock plugin.
func (m dnf) Holds(ctx context.Context) ([]string, error) {
	out, err := m.output(ctx, m.tool(Options{}).add("versionlock", "list"))
	var held []string
	for line := range strings.Lines(out) {
		line = strings.TrimSpace(line)
		if name, isDNF5 := strings.CutPrefix(line, "Package name: "); isDNF5 {
			held = append(held, name)
		} else if parts := strings.Split(WithoutEpoch(line), "-"); len(parts) > 2 && !strings.ContainsAny(line, " !") {
			held = append(held, strings.Join(parts[:len(parts)-2], "-"))
		}
	}
	return slices.Compact(held), err
}

func (m dnf) SetHold(ctx context.Context, names []string, hold bool) error {
	return m.run(ctx, m.tool(Options{}).add("versionlock").addIf(hold, "add").addIf(!hold, "delete").add(names...))
}
