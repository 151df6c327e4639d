// Package pkgmgr drives apt, dnf and yum, zypper, apk and pacman through one interface.
//
// One test suite replays a transcript of each tool. Those of apt, dnf, zypper
// and pacman come from the real programs, and that of apk from its documented
// output. yum is taken to behave as dnf does.
package pkgmgr

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
)

// Manager is one package manager. It caches nothing.
type Manager interface {
	// Compare orders two versions.
	Compare(a, b string) int
	// Normalize drops the host's own architecture from a package's name.
	Normalize(name string) string
	// Files returns patterns for the files that change when the installed packages do, and when the repositories do.
	Files() (database, repositories []string)

	Installed(ctx context.Context) (*Database, error)
	// Available tells what the repositories offer. Unknown names are left out.
	Available(ctx context.Context, names []string, o Options) (map[string]Offer, error)
	// Upgrades returns the version to which Upgrade would take each package.
	Upgrades(ctx context.Context, o Options) (map[string]string, error)
	// Inspect returns the version of the package in a file.
	Inspect(ctx context.Context, file string) (string, error)
	// Extension is how the name of a package file must end.
	Extension() string

	Refresh(ctx context.Context, o Options) (*data.Map, error)
	// Install takes targets that all have the same Move.
	Install(ctx context.Context, targets []Target, o Options) error
	Remove(ctx context.Context, targets []Target, purge bool, o Options) error
	Upgrade(ctx context.Context, o Options) error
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
	// Provides reports whether an installed package stands in for that name.
	Provides func(ctx context.Context, name string) bool
}

// Offer is what the repositories have of one package.
type Offer struct {
	Candidate string   // the version that the manager would choose
	Versions  []string // newest first
}

// Move is how an installation relates to what is there.
type Move int

// The moves, in the order in which to make them.
const (
	Add Move = iota
	Raise
	Lower
	Repeat
)

// Target is a package to install or remove.
type Target struct {
	Name    string
	Version string // exact, or empty for the manager's choice
	File    string // install this file instead
	Move    Move
}

// Options is the arguments that states and functions pass on to the package manager.
type Options struct {
	FromRepo          string          `arg:"fromrepo|repo,keyword"`      // Take packages from this repository; with apt, from this release.
	SkipVerify        bool            `arg:"skip_verify,keyword"`        // Accept packages without a good signature.
	CacheValidTime    int             `arg:"cache_valid_time,keyword"`   // apt: do not refresh lists younger than this many seconds.
	InstallRecommends arg.Opt[bool]   `arg:"install_recommends,keyword"` // apt: whether to install recommended packages.
	OnlyUpgrade       bool            `arg:"only_upgrade,keyword"`       // apt: install nothing that is not yet installed.
	ForceYes          bool            `arg:"force_yes,keyword"`          // apt: go on despite holds, downgrades and essential packages.
	ForceConfNew      bool            `arg:"force_conf_new,keyword"`     // apt: replace configuration files that were edited.
	AllowDowngrades   bool            `arg:"allow_downgrades,keyword"`   // apt: let an upgrade lower versions.
	DistUpgrade       arg.Opt[bool]   `arg:"dist_upgrade,keyword"`       // apt, zypper: let an upgrade add and remove packages.
	EnableRepo        arg.Words       `arg:"enablerepo,keyword"`         // dnf: also use these repositories.
	DisableRepo       arg.Words       `arg:"disablerepo,keyword"`        // dnf: do not use these repositories.
	DisableExcludes   string          `arg:"disableexcludes,keyword"`    // dnf: ignore the excludes of "main", of a repository or of "all".
	SetOpt            arg.Words       `arg:"setopt,keyword"`             // dnf: settings, as KEY=VALUE.
	NoRecommends      bool            `arg:"no_recommends,keyword"`      // zypper: leave out recommended packages.
	GPGAutoImport     bool            `arg:"gpgautoimport,keyword"`      // zypper: trust new signing keys.
	SysUpgrade        arg.Opt[bool]   `arg:"sysupgrade,keyword"`         // pacman: upgrade everything too; by default whenever the lists were just refreshed.
	Env               shell.Variables `arg:"env,keyword"`                // Environment variables for the package manager.

	_ struct{} `unsupported:"debconf downloadonly download_only pkg_verify root diff_attr branch novendorchange dryrun security minimal exclude excludes" inert:"skip_suggestions normalize split_arch watch_flags report_reboot_exit_codes use_context" unknown:"warn"`
}

// For returns the manager for an os_family grain. Arch is the osarch grain.
func For(family, arch string) (Manager, error) {
	return choose(family, system{arch: arch, start: shell.Command.Output, read: readPath, pause: time.Second}, shell.Which("dnf") != "")
}

func choose(family string, s system, hasDNF bool) (Manager, error) {
	switch family {
	case "Debian":
		return apt{s}, nil
	case "RedHat":
		if hasDNF {
			return dnf{rpm{s}, "dnf"}, nil
		}
		return dnf{rpm{s}, "yum"}, nil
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

// offers makes the newest version of each package its candidate.
func offers(versions map[string][]string, compare func(a, b string) int) map[string]Offer {
	all := map[string]Offer{}
	for name, list := range versions {
		list = sorted(list, compare)
		slices.Reverse(list)
		all[name] = Offer{Candidate: list[0], Versions: list}
	}
	return all
}

// words spells targets as most tools take them: a file, NAME or NAME=VERSION.
func words(targets []Target) []string {
	spelt := make([]string, len(targets))
	for i, t := range targets {
		switch {
		case t.File != "":
			spelt[i] = t.File
		case t.Version != "":
			spelt[i] = t.Name + "=" + t.Version
		default:
			spelt[i] = t.Name
		}
	}
	return spelt
}

// Names returns the names of the targets.
func Names(targets []Target) []string {
	all := make([]string, len(targets))
	for i, t := range targets {
		all[i] = t.Name
	}
	return all
}

// among returns a Database.Provides for lists of capabilities, each of which may carry a version.
func among(lists []string) func(context.Context, string) bool {
	return func(_ context.Context, name string) bool {
		return slices.ContainsFunc(lists, func(list string) bool {
			for word := range strings.FieldsSeq(list) {
				if capability, _, _ := strings.Cut(strings.TrimSuffix(word, ","), "="); capability == name {
					return true
				}
			}
			return false
		})
	}
}
