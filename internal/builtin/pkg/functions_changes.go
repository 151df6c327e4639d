package pkg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("pkg.refresh_db", module.ChangesHost, refreshArgs{}, refreshLists, module.Uninterruptible)
	module.Register("pkg.install", module.ChangesHost, installArgs{}, install, module.Uninterruptible)
	module.Register("pkg.remove", module.ChangesHost, removeArgs{}, remove, module.Uninterruptible)
	module.Register("pkg.purge", module.ChangesHost, removeArgs{purge: true}, remove, module.Uninterruptible)
	module.Register("pkg.upgrade", module.ChangesHost, upgradeArgs{Refresh: true}, upgrade, module.Uninterruptible)
	module.Register("pkg.autoremove", module.ChangesHost, pruneArgs{}, prune, module.Uninterruptible)
}

type refreshArgs struct {
	pkgmgr.Options
	FailHard bool     `arg:"failhard,keyword"` // Fail if any list cannot be fetched; otherwise that may be only a warning.
	_        struct{} `inert:"force"`
}

// refreshLists updates the package lists. With apt it tells for each list whether it was fetched.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade
func refreshLists(ctx context.Context, env *module.Env, a refreshArgs) (*data.Map, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	if a.FailHard {
		return h.refresh(ctx, a.Options)
	}
	return h.RefreshNow(ctx, a.Options)
}

type installArgs struct {
	installation
	Saltenv string `arg:"saltenv,keyword"` // The environment of sources that are salt:// URLs.

	_ struct{} `unsupported:"runas umask"`
}

// install installs or upgrades packages, and returns the old and new versions of all that changed.
//
//manual:idle dist_upgrade
func install(ctx context.Context, env *module.Env, in installArgs) (*data.Map, error) {
	in.Pkgs = commaList(in.selection)
	if err := in.Validate(); err != nil {
		return nil, err
	}
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	wants := in.Wanted(h)
	if err := h.refreshFor(ctx, wants, arg.Some(in.Refresh.Value), in.Options); err != nil {
		return nil, err
	}
	return in.Apply(ctx, env.InSaltenv(in.Saltenv), h, wants)
}

// commaList reads the name as functions do, which take "a,b" for two packages.
func commaList(s selection) arg.Opt[Wants] {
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
	selection
	pkgmgr.Options
	purge bool
	_     struct{} `unsupported:"purge"`
}

// remove removes packages, whose names may have wildcards; as pkg.purge, with their configuration.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade cache_valid_time
func remove(ctx context.Context, env *module.Env, a removeArgs) (*data.Map, error) {
	a.Pkgs = commaList(a.selection)
	h, err := Open(env)
	if err = errors.Join(err, a.Validate()); err != nil {
		return nil, err
	}
	targets, err := h.Removable(ctx, h.Wanted(a.selection), a.purge, arg.Opt[bool]{})
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	return h.Uninstall(ctx, targets, a.purge, a.Options)
}

// refreshFirst is the first argument of pkg.upgrade. With dnf, zypper and apk, Salt has a package's name in that place.
type refreshFirst bool

// Decode implements [arg.Decoder].
func (r *refreshFirst) Decode(v data.Value) error {
	if text, _ := v.(string); text != "" && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return fmt.Errorf("must be True or False, not %q: to upgrade one package, use pkg.install", text)
	}
	return (*arg.Switch)(r).Decode(v)
}

type upgradeArgs struct {
	Refresh refreshFirst `arg:"refresh"` // Update the package lists first.
	upgrading

	_ struct{} `unsupported:"name pkgs"`
}

// upgrade upgrades all packages, and returns the old and new versions of those that changed.
//
//manual:idle install_recommends only_upgrade sysupgrade
func upgrade(ctx context.Context, env *module.Env, a upgradeArgs) (*data.Map, error) {
	warnings, err := a.judgeExtra(env, a)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		env.Log.Warn("pkg.upgrade: " + warning)
	}
	h, err := openRefreshed(ctx, env, bool(a.Refresh), a.Options)
	if err != nil {
		return nil, err
	}
	return h.upgradeAll(ctx, a.Options)
}

type pruneArgs struct {
	ListOnly bool `arg:"list_only"` // Return their names, and remove nothing.
	Purge    bool `arg:"purge"`     // Remove their configuration too.
}

// prune removes the packages that apt installed as dependencies and that nothing needs any more.
func prune(ctx context.Context, env *module.Env, a pruneArgs) (any, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	pruner, ok := h.Manager.(pkgmgr.Pruner)
	if !ok {
		return nil, errors.New("this function works only on hosts with apt")
	}
	names, err := pruner.Unneeded(ctx)
	if err != nil || a.ListOnly {
		return names, err
	}
	if len(names) == 0 {
		return new(data.Map), nil
	}
	targets := make([]pkgmgr.Target, len(names))
	for i, name := range names {
		targets[i].Name = name
	}
	before, after, err := h.track(ctx, func() error { return h.Remove(ctx, targets, a.Purge, pkgmgr.Options{}) })
	return differences(before.Versions, after.Versions), err
}
