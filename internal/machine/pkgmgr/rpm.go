package pkgmgr

import (
	"context"
	"slices"
	"strings"
)

// rpm is what dnf and zypper share.
type rpm struct{ system }

const rpmVersionFormat = `%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}`

var rpmArchitectures = []string{"noarch", "x86_64", "i386", "i586", "i686", "aarch64", "armv7hl", "ppc64le", "s390x", "riscv64", "src"}

func (rpm) Compare(a, b string) int { return compareRPM(a, b) }
func (rpm) Extension() string       { return ".rpm" }

func (rpm) Files() (database, repositories []string) {
	for _, folder := range []string{"/var/lib/rpm/", "/usr/lib/sysimage/rpm/"} {
		database = append(database, folder+"Packages*", folder+"rpmdb.sqlite", folder+"rpmdb.sqlite-wal")
	}
	return database, []string{"/etc/yum.repos.d/*", "/etc/zypp/repos.d/*"}
}

func (m rpm) Normalize(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".noarch"), "."+m.arch)
}

// splitArchitecture parts "glibc.i686" into "glibc" and ".i686".
func splitArchitecture(name string) (bare, suffix string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && slices.Contains(rpmArchitectures, name[dot+1:]) {
		return name[:dot], name[dot:]
	}
	return name, ""
}

func (m rpm) Installed(ctx context.Context) (*Database, error) {
	out, err := m.output(ctx, command("rpm", "-qa", "--nodigest", "--nosignature", "--queryformat", `%{NAME}.%{ARCH} `+rpmVersionFormat+`\n`))
	db := &Database{Versions: map[string][]string{}}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 && !strings.HasPrefix(line, "gpg-pubkey.") {
			name := m.Normalize(fields[0])
			db.Versions[name] = sorted(append(db.Versions[name], strings.TrimPrefix(fields[1], "0:")), compareRPM)
		}
	}
	db.Provides = func(ctx context.Context, name string) bool {
		return m.run(ctx, command("rpm", "-q", "--whatprovides", name)) == nil
	}
	return db, err
}

func (m rpm) Inspect(ctx context.Context, file string) (string, error) {
	out, err := m.output(ctx, command("rpm", "-qp", "--nosignature", "--queryformat", rpmVersionFormat, file))
	return strings.TrimPrefix(strings.TrimSpace(out), "0:"), err
}
