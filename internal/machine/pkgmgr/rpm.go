package pkgmgr

import (
	"context"
	"slices"
	"strings"
)

// rpm is what dnf and zypper share.
type rpm struct{ system }

const rpmVersionFormat = `%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}`

// rpmFamilies is the architectures whose packages stand in for each other.
var rpmFamilies = [][]string{
	{"x86_64", "x86_64_v2", "x86_64_v3", "x86_64_v4"},
	{"i386", "i486", "i586", "i686"},
	{"armv5tel", "armv5tejl", "armv6l", "armv6hl", "armv7l", "armv7hl", "armv7hnl", "armv8l"},
}

var rpmArchitectures = append(slices.Concat(rpmFamilies...), "noarch", "aarch64", "ppc64", "ppc64le", "s390x", "riscv64", "loongarch64", "src")

func (rpm) Compare(a, b string) int { return compareRPM(a, b) }
func (rpm) Extension() string       { return ".rpm" }
func (rpm) Traits() Traits          { return Traits{} }

func (rpm) Files() (database, repositories []string) {
	for _, dir := range []string{"/var/lib/rpm/", "/usr/lib/sysimage/rpm/"} {
		database = append(database, dir+"Packages*", dir+"rpmdb.sqlite", dir+"rpmdb.sqlite-wal")
	}
	return database, []string{"/etc/yum.repos.d/*", "/etc/zypp/repos.d/*"}
}

func (m rpm) Normalize(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return name
	}
	arch := name[dot+1:]
	related := slices.ContainsFunc(rpmFamilies, func(family []string) bool { return slices.Contains(family, arch) && slices.Contains(family, m.Arch) })
	if related || arch == m.Arch || arch == "noarch" {
		return name[:dot]
	}
	return name
}

// rpmRow is a package in a listing.
type rpmRow struct{ nameAndArch, version string }

// versionsIn returns each package's versions, newest first.
func (m rpm) versionsIn(rows []rpmRow) map[string][]string {
	versions := map[string][]string{}
	for _, row := range rows {
		name := m.Normalize(row.nameAndArch)
		versions[name] = append(versions[name], row.version)
	}
	return newestFirst(versions, compareRPM)
}

// nameArchitectures adds the host's architecture to the names that would otherwise match an installed package of another one.
func (m rpm) nameArchitectures(targets []Target, list func(names []string) ([]rpmRow, error)) ([]Target, error) {
	unclear := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !t.Foreign || t.Move != Add || t.File != "" })
	if len(unclear) == 0 {
		return targets, nil
	}
	rows, err := list(Names(unclear))
	targets = slices.Clone(targets)
	for i, t := range targets {
		at := slices.IndexFunc(rows, func(row rpmRow) bool { return m.Normalize(row.nameAndArch) == t.Name })
		if at >= 0 && slices.Contains(unclear, t) {
			targets[i].Name = rows[at].nameAndArch
		}
	}
	return targets, err
}

// splitArchitecture parts "glibc.i686" into "glibc" and ".i686".
func splitArchitecture(name string) (bare, suffix string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && slices.Contains(rpmArchitectures, name[dot+1:]) {
		return name[:dot], name[dot:]
	}
	return name, ""
}

func (m rpm) Installed(ctx context.Context) (*Database, error) {
	const format = `%{NAME}.%{ARCH} ` + rpmVersionFormat + `[\t%{OBSOLETENAME} %{OBSOLETEFLAGS:depflags}%{OBSOLETEVERSION}]\n`
	out, err := m.output(ctx, command("rpm", "-qa", "--nodigest", "--nosignature", "--queryformat", format))
	db := &Database{Versions: map[string][]string{}, Successors: map[string][]Successor{}, Foreign: map[string]bool{}}
	for line := range strings.Lines(out) {
		parts := strings.Split(line, "\t")
		fields := strings.Fields(parts[0])
		if len(fields) != 2 || strings.HasPrefix(line, "gpg-pubkey.") {
			continue
		}
		name := m.Normalize(fields[0])
		db.Versions[name] = sorted(append(db.Versions[name], strings.TrimPrefix(fields[1], "0:")), compareRPM)
		if bare, arch := splitArchitecture(name); arch != "" {
			db.Foreign[bare] = true
		}
		for _, obsoleted := range parts[1:] {
			former, condition, _ := strings.Cut(obsoleted, " ")
			db.Successors[former] = append(db.Successors[former], Successor{name, strings.TrimSpace(condition)})
		}
	}
	db.Providers = func(ctx context.Context, name string) (providers []string) {
		out, err := m.output(ctx, command("rpm", "-q", "--queryformat", `%{NAME}.%{ARCH}\n`, "--whatprovides", name))
		if err != nil { // there is none
			return nil
		}
		for provider := range strings.FieldsSeq(out) {
			providers = append(providers, m.Normalize(provider))
		}
		return sorted(providers, strings.Compare)
	}
	return db, err
}

func (m rpm) Inspect(ctx context.Context, file string) (string, error) {
	out, err := m.output(ctx, command("rpm", "-qp", "--nosignature", "--queryformat", rpmVersionFormat, file))
	return strings.TrimPrefix(strings.TrimSpace(out), "0:"), err
}
