package pkg

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/glob"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/pkgmgr"
)

func init() {
	module.Register("pkg.list_pkgs", module.ReadsHost, listArgs{}, listPackages)
	module.Register("pkg.version", module.ReadsHost, versionArgs{}, installedVersion)
	module.Register("pkg.version_cmp", module.ReadsHost, compareArgs{}, compareVersions)
	module.Register("pkg.normalize_name", module.ReadsHost, nameArgs{}, normalizeName)
	module.Register("pkg.latest_version", module.ReadsHost, latestArgs{Refresh: true}, latestVersion)
	module.Register("pkg.available_version", module.ReadsHost, latestArgs{Refresh: true}, latestVersion)
	module.Register("pkg.upgrade_available", module.ReadsHost, latestArgs{Refresh: true}, upgradeAvailable)
	module.Register("pkg.list_repo_pkgs", module.ReadsHost, offersArgs{}, listOffers)
	module.Register("pkg.list_upgrades", module.ReadsHost, upgradeArgs{Refresh: true}, listUpgrades)
	module.Register("pkg.refresh_db", module.ChangesHost, refreshArgs{}, refreshLists)
	module.Register("pkg.install", module.ChangesHost, Installation{}, install)
	module.Register("pkg.remove", module.ChangesHost, removeArgs{}, remove)
	module.Register("pkg.purge", module.ChangesHost, removeArgs{purge: true}, remove)
	module.Register("pkg.upgrade", module.ChangesHost, upgradeArgs{Refresh: true}, upgrade)
}

// openRefreshed is Open followed by a refresh, if one is asked for.
func openRefreshed(ctx context.Context, env *module.Env, refresh bool, o pkgmgr.Options) (*Host, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return h, h.RefreshIf(ctx, arg.Some(refresh), o)
}

type listArgs struct {
	AsList  bool `arg:"versions_as_list"` // Give each package a list of versions.
	Removed bool `arg:"removed"`          // List the removed packages whose configuration is left instead.

	_ struct{} `unsupported:"purge_desired attr root" inert:"use_context" unknown:"warn"`
}

func (a listArgs) read(ctx context.Context, env *module.Env) (map[string][]string, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	if a.Removed {
		return db.Leftovers, nil
	}
	return db.Versions, nil
}

func (a listArgs) show(versions []string) any {
	if a.AsList {
		return versions
	}
	return Join(versions)
}

// listPackages returns the version of every installed package.
func listPackages(ctx context.Context, env *module.Env, a listArgs) (map[string]any, error) {
	packages, err := a.read(ctx, env)
	shown := map[string]any{}
	for name, versions := range packages {
		shown[name] = a.show(versions)
	}
	return shown, err
}

type versionArgs struct {
	Names []string `arg:"names,rest"` // Packages, or patterns with *.
	listArgs
}

// installedVersion returns a package's installed version or "", and for several packages a map of those.
func installedVersion(ctx context.Context, env *module.Env, a versionArgs) (any, error) {
	packages, err := a.read(ctx, env)
	if len(a.Names) == 1 && !strings.Contains(a.Names[0], "*") {
		return a.show(packages[a.Names[0]]), err
	}
	shown := new(data.Map)
	for _, name := range expand(a.Names, packages) {
		shown.Set(name, a.show(packages[name]))
	}
	return shown, err
}

// expand replaces each pattern with the names of the packages that it matches.
func expand(names []string, packages map[string][]string) []string {
	var expanded []string
	for _, name := range names {
		matches := []string{name}
		if strings.Contains(name, "*") {
			matches = slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), func(known string) bool { return !glob.Match(name, known) })
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

type compareArgs struct {
	First       string `arg:"pkg1|ver1,required"` // One version.
	Second      string `arg:"pkg2|ver2,required"` // The other.
	IgnoreEpoch bool   `arg:"ignore_epoch"`       // Compare them without their epochs.
}

// compareVersions returns -1, 0 or 1 as the first version is older than, equal to or newer than the second.
func compareVersions(_ context.Context, env *module.Env, a compareArgs) (int, error) {
	h, err := Open(env)
	if err != nil {
		return 0, err
	}
	if a.IgnoreEpoch {
		a.First, a.Second = pkgmgr.WithoutEpoch(a.First), pkgmgr.WithoutEpoch(a.Second)
	}
	return h.Compare(a.First, a.Second), nil
}

type nameArgs struct {
	Name string `arg:"name,required"` // The package.
}

// normalizeName drops the host's own architecture from a package's name.
func normalizeName(_ context.Context, env *module.Env, a nameArgs) (string, error) {
	h, err := Open(env)
	if err != nil {
		return "", err
	}
	return h.Normalize(a.Name), nil
}

type offersArgs struct {
	Names []string `arg:"names,rest"` // The packages.
	pkgmgr.Options

	_ struct{} `unsupported:"byrepo"`
}

// listOffers returns the versions of packages that the repositories have, newest first.
func listOffers(ctx context.Context, env *module.Env, a offersArgs) (map[string][]string, error) {
	h, err := Open(env)
	if len(a.Names) == 0 {
		err = errors.New("name at least one package")
	}
	if err = errors.Join(err, checkNames(a.Names...)); err != nil {
		return nil, err
	}
	offers, err := h.Available(ctx, a.Names, a.Options)
	versions := map[string][]string{}
	for name, offer := range offers {
		versions[name] = offer.Versions
	}
	return versions, err
}

type latestArgs struct {
	offersArgs
	Refresh       bool `arg:"refresh,keyword"`        // Update the package lists first, unless this run already has.
	ShowInstalled bool `arg:"show_installed,keyword"` // Return the version even if it is installed.
}

// latestVersion returns the version that a package could be installed at or
// raised to, or "" if there is none; for several packages, a map of those.
func latestVersion(ctx context.Context, env *module.Env, a latestArgs) (any, error) {
	h, err := Open(env)
	if err = errors.Join(err, checkNames(a.Names...)); err != nil || len(a.Names) == 0 {
		return "", err
	}
	if a.Refresh {
		if err := h.RefreshIf(ctx, arg.Opt[bool]{}, a.Options); err != nil {
			return nil, err
		}
	}
	names := h.NormalizeAll(a.Names)
	versions, err := h.Newer(ctx, names, a.Options)
	if err == nil && a.ShowInstalled {
		var offers map[string]pkgmgr.Offer
		offers, err = h.Available(ctx, names, a.Options)
		for name, offer := range offers {
			versions[name] = offer.Candidate
		}
	}
	if len(a.Names) == 1 {
		return versions[names[0]], err
	}
	shown := new(data.Map)
	for i, name := range a.Names {
		shown.Set(name, versions[names[i]])
	}
	return shown, err
}

// upgradeAvailable reports whether the repositories have a newer version of a package.
func upgradeAvailable(ctx context.Context, env *module.Env, a latestArgs) (bool, error) {
	if len(a.Names) != 1 {
		return false, errors.New("name one package")
	}
	version, err := latestVersion(ctx, env, a)
	return data.Truth(version), err
}

type refreshArgs struct {
	pkgmgr.Options

	_ struct{} `unsupported:"failhard"`
}

// refreshLists updates the package lists. With apt it tells for each list whether it was fetched.
func refreshLists(ctx context.Context, env *module.Env, a refreshArgs) (*data.Map, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return h.RefreshNow(ctx, a.Options)
}

// install installs or upgrades packages, and returns the old and new versions of all that changed.
func install(ctx context.Context, env *module.Env, in Installation) (*data.Map, error) {
	in.Pkgs = commaList(in.Selection)
	if err := in.Validate(); err != nil {
		return nil, err
	}
	h, err := openRefreshed(ctx, env, in.Refresh.Value, in.Options)
	if err != nil {
		return nil, err
	}
	return in.Apply(ctx, env, h, in.Wanted(h))
}

// commaList reads the name as functions do, which take "a,b" for two packages.
func commaList(s Selection) arg.Opt[Wants] {
	if s.Pkgs.Set || !strings.Contains(s.Name, ",") {
		return s.Pkgs
	}
	var wants Wants
	for name := range strings.SplitSeq(s.Name, ",") {
		wants = append(wants, Want{Name: name})
	}
	return arg.Some(wants)
}

type removeArgs struct {
	Selection
	pkgmgr.Options
	purge bool
}

// remove removes packages, whose names may have *; as pkg.purge, with their configuration.
func remove(ctx context.Context, env *module.Env, a removeArgs) (*data.Map, error) {
	a.Pkgs = commaList(a.Selection)
	h, err := Open(env)
	if err = errors.Join(err, a.Validate()); err != nil {
		return nil, err
	}
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	known := maps.Clone(db.Versions)
	maps.Copy(known, db.Leftovers)
	var wants []Want
	for _, w := range h.Wanted(a.Selection) {
		for _, name := range expand([]string{w.Name}, known) {
			wants = append(wants, Want{Name: name, Version: w.Version})
		}
	}
	targets, err := h.Removable(ctx, wants, a.purge, arg.Opt[bool]{})
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	return h.Uninstall(ctx, targets, a.purge, a.Options)
}

type upgradeArgs struct {
	Refresh bool `arg:"refresh"` // Update the package lists first.
	pkgmgr.Options

	_ struct{} `unsupported:"name pkgs"`
}

// listUpgrades returns the version to which each outdated package could be raised.
func listUpgrades(ctx context.Context, env *module.Env, a upgradeArgs) (map[string]string, error) {
	h, err := openRefreshed(ctx, env, a.Refresh, a.Options)
	if err != nil {
		return nil, err
	}
	a.DistUpgrade = arg.Some(a.DistUpgrade.Or(true))
	return h.Upgrades(ctx, a.Options)
}

// upgrade upgrades all packages, and returns the old and new versions of those that changed.
func upgrade(ctx context.Context, env *module.Env, a upgradeArgs) (*data.Map, error) {
	h, err := openRefreshed(ctx, env, a.Refresh, a.Options)
	if err != nil {
		return nil, err
	}
	return h.UpgradeAll(ctx, a.Options)
}
