package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

type apk struct{ system }

const (
	apkDatabase = "/lib/apk/db/installed"
	apkWorld    = "/etc/apk/world" // what was asked for, as NAME[@TAG][CONDITION]
)

func (apk) Compare(a, b string) int { return compareAPK(a, b) }
func (apk) Extension() string       { return ".apk" }
func (apk) Traits() Traits          { return Traits{} }

func (apk) Normalize(name string) string {
	name, _ = SplitTag(name)
	return name
}

// SplitTag parts apk's "curl@edge" into "curl" and "@edge". A leading @ is dnf's mark for a group.
func SplitTag(name string) (bare, tag string) {
	if at := strings.IndexByte(name, '@'); at > 0 {
		return name[:at], name[at:]
	}
	return name, ""
}

func (m apk) tags() (map[string]string, error) {
	world, err := m.read(apkWorld)
	tags := map[string]string{}
	for entry := range strings.FieldsSeq(world) {
		entry, _ = span(entry, func(r rune) bool { return !strings.ContainsRune("<>=~", r) })
		if name, tag := SplitTag(entry); tag != "" {
			tags[name] = tag
		}
	}
	return tags, err
}

func (apk) Files() (database, repositories []string) {
	return []string{apkDatabase, apkWorld}, []string{"/etc/apk/repositories"}
}

func (apk) tool(o Options) *call {
	return command("apk").with(o).addIf(o.SkipVerify, "--allow-untrusted").addIf(o.FromRepo != "", "--repository", o.FromRepo)
}

func (m apk) Installed(context.Context) (*Database, error) {
	text, err := m.read(apkDatabase)
	db := &Database{Versions: map[string][]string{}}
	var name string
	provided := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "P":
			name = value
		case "V":
			db.Versions[name] = []string{value}
		case "p":
			provided[name] = value
		}
	}
	db.Providers = among(provided)
	if err == nil {
		db.Tags, err = m.tags()
	}
	return db, err
}

// Versions leaves out what only a tagged repository has, unless the name has that tag or apk already keeps the package to it.
func (m apk) Versions(ctx context.Context, names []string, o Options) (map[string][]string, error) {
	tags, err := m.tags()
	if err != nil {
		return nil, err
	}
	policy := m.tool(o).add("policy")
	for _, name := range names {
		bare, tag := SplitTag(name)
		tags[bare] = cmp.Or(tag, tags[bare])
		policy.add(bare)
	}
	out, err := m.output(ctx, policy)
	versions := map[string][]string{}
	var name, version string
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
		case len(fields) == 2 && fields[1] == "policy:":
			name = fields[0]
		case len(fields) == 0 || line[0] != ' ':
		case !strings.HasPrefix(line, "    "):
			version = strings.TrimSuffix(fields[0], ":")
		case fields[0][0] != '@' || fields[0] == tags[name]:
			versions[name] = append(versions[name], version)
		}
	}
	return newestFirst(versions, compareAPK), err
}

func (m apk) Candidates(ctx context.Context, names []string, o Options) (map[string]string, error) {
	versions, err := m.Versions(ctx, names, o)
	return firstOf(versions), err
}

// Upgrades reads lines such as "(1/2) Upgrading curl (8.9.0-r0 -> 8.9.1-r1)".
func (m apk) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := m.output(ctx, m.tool(o).add("upgrade", "--simulate"))
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		_, upgrade, _ := strings.Cut(line, ") Upgrading ")
		if fields := strings.Fields(upgrade); len(fields) == 4 {
			upgrades[m.Normalize(fields[0])] = strings.TrimSuffix(fields[3], ")")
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
	repeats, targets := part(targets, Repeat)
	if len(targets) > 0 {
		if err := m.run(ctx, m.tool(o).add("add").addIf(anyMove(targets, Raise), "--upgrade").add(words(targets)...)); err != nil {
			return err
		}
	}
	if len(repeats) == 0 {
		return nil
	}
	return m.run(ctx, m.tool(o).add("fix", "--reinstall").add(Names(repeats)...))
}

func (m apk) Remove(ctx context.Context, targets []Target, purge bool, o Options) error {
	return m.run(ctx, m.tool(o).add("del").addIf(purge, "--purge").add(Names(targets)...))
}

func (m apk) Upgrade(ctx context.Context, o Options) error {
	return m.run(ctx, m.tool(o).add("upgrade"))
}
