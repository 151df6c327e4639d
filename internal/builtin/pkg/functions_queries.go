package pkg

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	latest := latestArgs{offersArgs: offersArgs{Refresh: true}}
	module.Register("pkg.list_pkgs", module.ReadsHost, listArgs{}, listPackages, module.Harmless)
	module.Register("pkg.version", module.ReadsHost, versionArgs{}, installedVersion, module.Harmless)
	module.Register("pkg.version_cmp", module.ReadsHost, compareArgs{}, compareVersions)
	module.Register("pkg.normalize_name", module.ReadsHost, nameArgs{}, normalizeName)
	module.Register("pkg.latest_version", module.ReadsHost, latest, latestVersion)
	module.Register("pkg.available_version", module.ReadsHost, latest, latestVersion)
	module.Register("pkg.upgrade_available", module.ReadsHost, upgradableArgs{latestArgs: latest}, upgradeAvailable)
	module.Register("pkg.list_repo_pkgs", module.ReadsHost, offersArgs{}, listOffers)
	module.Register("pkg.list_upgrades", module.ReadsHost, listUpgradesArgs{Refresh: true}, listUpgrades)
}

// openRefreshed is Open followed by a refresh of every list, if one is asked for.
func openRefreshed(ctx context.Context, env *module.Env, refresh bool, o pkgmgr.Options) (*host, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return h, h.refreshFully(ctx, arg.Some(refresh), o)
}

type listArgs struct {
	AsList  bool `arg:"versions_as_list"` // Give each package a list of versions.
	Removed bool `arg:"removed"`          // List the removed packages whose configuration is left instead.

	_ struct{} `unsupported:"purge_desired attr root includes" inert:"use_context" unknown:"warn"`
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
	return join(versions)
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
	if len(a.Names) == 1 && !glob.IsPattern(a.Names[0]) {
		return a.show(packages[a.Names[0]]), err
	}
	shown := new(data.Map)
	for _, name := range expand(a.Names, slices.Collect(maps.Keys(packages))) {
		shown.Set(name, a.show(packages[name]))
	}
	return shown, err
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
	Names   []string `arg:"names,rest"`      // The packages.
	Refresh bool     `arg:"refresh,keyword"` // Update the package lists first, unless this run already has.
	pkgmgr.Options

	_ struct{} `unsupported:"byrepo cacheonly basedir" inert:"strict_config"`
}

func (a offersArgs) refresh(ctx context.Context, h *host) error {
	if !a.Refresh {
		return nil
	}
	return h.refreshFully(ctx, arg.Opt[bool]{}, a.Options)
}

// listOffers returns the versions of packages that the repositories have, newest first.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade
func listOffers(ctx context.Context, env *module.Env, a offersArgs) (map[string][]string, error) {
	h, err := Open(env)
	if len(a.Names) == 0 {
		err = errors.New("name at least one package")
	}
	if err = errors.Join(err, checkNames(a.Names...)); err != nil {
		return nil, err
	}
	if err := a.refresh(ctx, h); err != nil {
		return nil, err
	}
	return h.Versions(ctx, a.Names, a.Options)
}

type latestArgs struct {
	offersArgs
	ShowInstalled bool `arg:"show_installed,keyword"` // Return the version even if it is installed.
}

// latestVersion returns the version that a package could be installed at or
// raised to, or "" if there is none; for several packages, a map of those.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade
func latestVersion(ctx context.Context, env *module.Env, a latestArgs) (any, error) {
	h, err := Open(env)
	if err = errors.Join(err, checkNames(a.Names...)); err != nil || len(a.Names) == 0 {
		return "", err
	}
	if err := a.refresh(ctx, h); err != nil {
		return nil, err
	}
	wants := make([]Want, len(a.Names))
	for i, name := range a.Names {
		wants[i] = h.normalizeWant(Want{Name: name})
	}
	var versions map[string]string
	if a.ShowInstalled {
		versions, err = h.Candidates(ctx, tagged(wants), a.Options)
	} else {
		versions, err = h.Newer(ctx, wants, a.Options)
	}
	names := Names(wants)
	if len(a.Names) == 1 {
		return versions[names[0]], err
	}
	shown := new(data.Map)
	for i, name := range a.Names {
		shown.Set(name, versions[names[i]])
	}
	return shown, err
}

type upgradableArgs struct {
	Name string `arg:"name,required"` // The package.
	latestArgs
}

// upgradeAvailable reports whether the repositories have a newer version of a package.
//
//manual:idle names install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade
func upgradeAvailable(ctx context.Context, env *module.Env, a upgradableArgs) (bool, error) {
	if len(a.Names) > 0 {
		return false, errors.New("name only one package")
	}
	a.Names = []string{a.Name}
	version, err := latestVersion(ctx, env, a.latestArgs)
	return data.Truth(version), err
}

type listUpgradesArgs struct {
	Refresh refreshFirst `arg:"refresh"` // Update the package lists first.
	pkgmgr.Options

	_ struct{} `unsupported:"name pkgs"`
}

// listUpgrades returns the version to which each outdated package could be raised.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_conf_new
func listUpgrades(ctx context.Context, env *module.Env, a listUpgradesArgs) (map[string]string, error) {
	h, err := openRefreshed(ctx, env, bool(a.Refresh), a.Options)
	if err != nil {
		return nil, err
	}
	a.DistUpgrade = arg.Some(a.DistUpgrade.Or(true))
	return h.Upgrades(ctx, a.Options)
}
