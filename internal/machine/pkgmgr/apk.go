package pkgmgr

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

type apk struct{ system }

const apkDatabase = "/lib/apk/db/installed"

func (apk) Compare(a, b string) int      { return compareAPK(a, b) }
func (apk) Normalize(name string) string { return name }
func (apk) Extension() string            { return ".apk" }

func (apk) Files() (database, repositories []string) {
	return []string{apkDatabase}, []string{"/etc/apk/repositories"}
}

func (apk) tool(o Options) *call {
	return command("apk").with(o).addIf(o.SkipVerify, "--allow-untrusted").addIf(o.FromRepo != "", "--repository", o.FromRepo)
}

func (m apk) Installed(context.Context) (*Database, error) {
	text, err := m.read(apkDatabase)
	db := &Database{Versions: map[string][]string{}}
	var name string
	var provided []string
	for line := range strings.SplitSeq(text, "\n") {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "P":
			name = value
		case "V":
			db.Versions[name] = []string{value}
		case "p":
			provided = append(provided, value)
		}
	}
	db.Provides = among(provided)
	return db, err
}

func (m apk) Available(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	out, err := m.output(ctx, m.tool(o).add("policy").add(names...))
	versions := map[string][]string{}
	var name string
	for line := range strings.SplitSeq(out, "\n") {
		if heading, ok := strings.CutSuffix(line, " policy:"); ok {
			name = heading
		} else if version, ok := strings.CutSuffix(line, ":"); ok {
			versions[name] = append(versions[name], strings.TrimSpace(version))
		}
	}
	return offers(versions, compareAPK), err
}

// Upgrades reads lines such as "(1/2) Upgrading curl (8.9.0-r0 -> 8.9.1-r1)".
func (m apk) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := m.output(ctx, m.tool(o).add("upgrade", "--simulate"))
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		_, upgrade, _ := strings.Cut(line, ") Upgrading ")
		if fields := strings.Fields(upgrade); len(fields) == 4 {
			upgrades[fields[0]] = strings.TrimSuffix(fields[3], ")")
		}
	}
	return upgrades, err
}

func (m apk) Inspect(ctx context.Context, file string) (string, error) {
	out, err := m.output(ctx, command("tar", "-xzOf", file, ".PKGINFO"))
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) {
		if version, ok := strings.CutPrefix(line, "pkgver = "); ok {
			return strings.TrimSpace(version), nil
		}
	}
	return "", fmt.Errorf("%s names no version", file)
}

func (m apk) Refresh(ctx context.Context, o Options) (*data.Map, error) {
	return nil, m.run(ctx, m.tool(o).add("update"))
}

func (m apk) Install(ctx context.Context, targets []Target, o Options) error {
	if targets[0].Move == Repeat {
		return m.run(ctx, m.tool(o).add("fix", "--reinstall").add(Names(targets)...))
	}
	return m.run(ctx, m.tool(o).add("add").addIf(targets[0].Move == Raise, "--upgrade").add(words(targets)...))
}

func (m apk) Remove(ctx context.Context, targets []Target, purge bool, o Options) error {
	return m.run(ctx, m.tool(o).add("del").addIf(purge, "--purge").add(Names(targets)...))
}

func (m apk) Upgrade(ctx context.Context, o Options) error {
	return m.run(ctx, m.tool(o).add("upgrade"))
}
