package pkgmgr

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

// dnf drives dnf or yum.
type dnf struct {
	rpm
	program string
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
	return c.addIf(o.DisableExcludes != "", "--disableexcludes="+o.DisableExcludes)
}

// parseList reads rows of NAME.ARCH, VERSION and REPOSITORY, which yum wraps when they are long.
func (m dnf) parseList(out string) map[string][]string {
	out, _, _ = strings.Cut(out, "\nObsoleting ")
	versions := map[string][]string{}
	fields := strings.Fields(out)
	for i := 0; i+2 < len(fields); i++ {
		if _, arch := splitArchitecture(fields[i]); arch != "" && arch != ".src" && strings.Contains(fields[i+1], "-") {
			name := m.Normalize(fields[i])
			versions[name] = append(versions[name], strings.TrimPrefix(fields[i+1], "0:"))
			i += 2
		}
	}
	return versions
}

func (m dnf) Available(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	out, err := m.output(ctx, m.tool(o).add("list", "--showduplicates").add(names...))
	if exit, failed := errors.AsType[*shell.ExitError](err); failed && strings.Contains(strings.ToLower(exit.Stderr), "no matching packages") {
		err = nil
	}
	return offers(m.parseList(out), compareRPM), err
}

func (m dnf) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	const someAvailable = 100
	out, err := m.output(ctx, m.tool(o).add("check-update").allow(someAvailable))
	upgrades := map[string]string{}
	for name, offer := range offers(m.parseList(out), compareRPM) {
		upgrades[name] = offer.Candidate
	}
	return upgrades, err
}

func (m dnf) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	if err := m.run(ctx, m.tool(o).add("clean", "expire-cache")); err != nil {
		return nil, err
	}
	return nil, m.run(ctx, m.tool(o).add("makecache"))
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
	verb := [...]string{Add: "install", Raise: "upgrade", Lower: "downgrade", Repeat: "reinstall"}[targets[0].Move]
	return m.run(ctx, m.tool(o).add(verb).add(specs(targets)...))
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
