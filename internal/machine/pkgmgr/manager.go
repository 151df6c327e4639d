// Package pkgmgr drives apt, dnf and yum, zypper, apk and pacman through one interface.
//
// The end-to-end tests take the real apt, dnf 4, zypper and pacman through one suite. apk and
// dnf 5, which Debian 12 does not have, are tested on transcripts: that of apk is recorded from
// version 2.14, and that of dnf 5 is written by hand. yum is taken to behave as dnf does.
package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

// Manager is one package manager. It caches nothing.
type Manager interface {
	// Compare orders two versions.
	Compare(a, b string) int
	// Normalize returns a name as the database has it: without the host's own architecture, or apk's @TAG.
	Normalize(name string) string
	// Files returns patterns for the files that change when the installed packages do, and when the repositories do.
	Files() (database, repositories []string)
	Traits() Traits

	Installed(ctx context.Context) (*Database, error)
	// Candidates returns the version that the manager would choose for each package, which need not be the highest. Unknown names are left out.
	Candidates(ctx context.Context, names []string, o Options) (map[string]string, error)
	// Versions returns every version on offer, newest first. Unknown names are left out.
	Versions(ctx context.Context, names []string, o Options) (map[string][]string, error)
	// Upgrades returns the version to which Upgrade would take each package.
	Upgrades(ctx context.Context, o Options) (map[string]string, error)
	// Inspect returns the version of the package in a file.
	Inspect(ctx context.Context, file string) (string, error)
	// Extension is how the name of a package file must end.
	Extension() string

	// Refresh updates the package lists. Its error matches [ErrStale] if the manager goes on without some of them.
	Refresh(ctx context.Context, o Options) (*data.Map, error)
	// Install makes one transaction of the targets, since a solver sees only its own command line.
	Install(ctx context.Context, targets []Target, o Options) error
	Remove(ctx context.Context, targets []Target, purge bool, o Options) error
	Upgrade(ctx context.Context, o Options) error
}

// ErrStale is matched by the error of a refresh after which packages can be installed, but none is known to be the newest.
var ErrStale = errors.New("some package lists could not be fetched")

// Traits is where a manager differs from the rest.
type Traits struct {
	LiftsHolds        bool // a package that is asked for by name is changed even if it is held
	UpgradesOnInstall bool // it obeys Options.SysUpgrade
}

// Grouper is a Manager that installs a group of packages by its plain name.
type Grouper interface {
	// Groups returns the members of those names that are groups.
	Groups(ctx context.Context, names []string) (map[string][]string, error)
	// InstalledGroups is Groups for the members that are installed.
	InstalledGroups(ctx context.Context, names []string) (map[string][]string, error)
}

// Holder is a Manager that can keep packages at their versions.
type Holder interface {
	Holds(ctx context.Context) ([]string, error)
	SetHold(ctx context.Context, names []string, hold bool) error
}

// Pruner is a Manager that knows which packages came only as dependencies that nothing needs any more.
type Pruner interface {
	Unneeded(ctx context.Context) ([]string, error)
}

// Database is what is installed.
type Database struct {
	// Versions lists each package's versions, oldest first. Only rpm allows several.
	Versions map[string][]string
	// Leftovers has the removed packages whose configuration is still there. It is nil where there is no such thing.
	Leftovers map[string][]string
	// Unfinished has the packages that an interrupted or failed installation left.
	Unfinished map[string]bool
	// Successors has the installed packages that replace a name.
	Successors map[string][]Successor
	// Foreign has the names that are installed for another architecture than the host's.
	Foreign map[string]bool
	// Tags has the @TAG of the repository to which apk keeps a package.
	Tags map[string]string
	// Providers returns the installed packages that stand in for that name.
	Providers func(ctx context.Context, name string) []string
}

// Successor is a package that makes another obsolete.
type Successor struct {
	Name     string
	Replaces string // the other's versions: a condition such as "<2", or "" for all
}

// For returns the manager for an os_family grain.
func For(family string, host Host) (Manager, error) {
	read := func(path string) (string, error) { return readPath(host.Root + path) }
	s := system{Host: host, start: shell.Command.Output, read: read, pause: time.Second}
	switch family {
	case "Debian":
		return apt{s}, nil
	case "RedHat":
		path := shell.Which("dnf")
		if path == "" {
			return dnf{rpm: rpm{s}, program: "yum"}, nil
		}
		path, err := filepath.EvalSymlinks(path)
		return dnf{rpm: rpm{s}, program: "dnf", five: filepath.Base(path) == "dnf5"}, err
	case "Suse":
		return zypper{rpm{s}}, nil
	case "Alpine":
		return apk{s}, nil
	case "Arch":
		return pacman{s}, nil
	}
	return nil, fmt.Errorf("xssh knows no package manager for the os_family %q", family)
}

// sorted returns the versions oldest first, without repeats.
func sorted(versions []string, compare func(a, b string) int) []string {
	slices.SortFunc(versions, compare)
	return slices.Compact(versions)
}

// newestFirst sorts each package's versions in place.
func newestFirst(versions map[string][]string, compare func(a, b string) int) map[string][]string {
	for name, list := range versions {
		versions[name] = sorted(list, compare)
		slices.Reverse(versions[name])
	}
	return versions
}

// firstOf returns each package's first version.
func firstOf(versions map[string][]string) map[string]string {
	first := map[string]string{}
	for name, list := range versions {
		first[name] = list[0]
	}
	return first
}

// among returns a Database.Providers for each package's list of capabilities, each of which may carry a version.
func among(lists map[string]string) func(context.Context, string) []string {
	return func(_ context.Context, name string) (providers []string) {
		for provider, list := range lists {
			for word := range strings.FieldsSeq(list) {
				if capability, _, _ := strings.Cut(strings.TrimSuffix(word, ","), "="); capability == name {
					providers = append(providers, provider)
				}
			}
		}
		return sorted(providers, strings.Compare)
	}
}
