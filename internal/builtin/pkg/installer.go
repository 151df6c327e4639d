package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// installer is one planning of a state that installs.
type installer struct {
	Installed
	env   *module.Env
	host  *host
	wants []Want
	// exact has the version that a package must end at, for those that are wanted at the latest or from a file.
	exact map[string]string
}

// refresh updates the package lists as the state asks, at most once.
func (in *installer) refresh(ctx context.Context) error {
	refresh := in.Refresh
	in.Refresh = arg.Some(false)
	return refreshOnce(ctx, func() error { return in.host.refreshFor(ctx, in.wants, refresh, in.Options) })
}

func (in *installer) plan(ctx context.Context) (*state.Plan, error) {
	p := new(state.Plan)
	ctx = pkgmgr.WithWarnings(ctx, &p.Warnings)
	lacking, err := in.lacking(ctx, in.Reinstall)
	if err != nil {
		return failUnlessMendable(in.env, err)
	}
	if len(lacking) > 0 {
		summary := "install " + list(Names(lacking))
		upgrades := in.env.Test && in.upgradesSystem(in.host, in.Refresh)
		if upgrades {
			summary += ", and upgrade the whole system"
		}
		step := p.Add(summary, func(ctx context.Context) error { return in.install(pkgmgr.WithWarnings(ctx, &p.Warnings), p, lacking) })
		if in.Reinstall {
			step.Always()
		}
		if in.env.Test {
			err = in.predict(ctx, step, lacking, upgrades)
		}
	}
	if err == nil && in.Hold.Set {
		err = planHolds(ctx, p, in.host, Names(in.wants), in.Hold.Value, mergedWithVersions)
	}
	return p, err
}

// lacking returns the packages that are missing or at a wrong version, or with all set, every one.
func (in *installer) lacking(ctx context.Context, all bool) ([]Want, error) {
	db, err := in.host.Database(ctx)
	if err == nil && slices.ContainsFunc(in.wants, Want.latest) {
		err = in.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	wants, err := in.expandGroups(ctx, db)
	if err == nil {
		wants, err = in.withStandIns(ctx, db, wants)
	}
	if err == nil {
		err = in.findExactVersions(ctx, db, wants)
	}
	if err != nil || all {
		return wants, err
	}
	return only(wants, func(w Want) bool { return !in.isInstalled(db, w) }), nil
}

// expandGroups returns the wanted packages, with the members of each group in its place.
func (in *installer) expandGroups(ctx context.Context, db *pkgmgr.Database) ([]Want, error) {
	grouper, ok := in.host.Manager.(pkgmgr.Grouper)
	unknown := only(in.wants, func(w Want) bool { return db.Versions[w.Name] == nil && !w.pinned() && w.Source == "" })
	if !ok || len(unknown) == 0 {
		return in.wants, nil
	}
	groups, err := grouper.Groups(ctx, Names(unknown))
	wants := only(in.wants, func(w Want) bool { return groups[w.Name] == nil })
	for _, group := range unknown {
		for _, member := range groups[group.Name] {
			if !slices.Contains(Names(wants), member) {
				wants = append(wants, Want{Name: member, Version: group.Version})
			}
		}
	}
	return wants, err
}

type latestKey struct{}

func (in *installer) findExactVersions(ctx context.Context, db *pkgmgr.Database, wants []Want) error {
	in.exact = map[string]string{}
	if latest := only(wants, Want.latest); len(latest) > 0 {
		// Once, since a package may bring a repository that has a newer version of it.
		newer, err := state.Once(ctx, latestKey{}, func() (map[string]string, error) { return in.host.Newer(ctx, latest, in.Options) })
		if err != nil {
			return err
		}
		maps.Copy(in.exact, newer)
	}
	for _, w := range wants {
		if w.Source != "" && db.Versions[w.Name] != nil {
			version, err := in.SourceVersion(ctx, in.env, in.host, w.Source)
			if err != nil {
				return err
			}
			in.exact[w.Name] = version
		}
	}
	return nil
}

func (in *installer) isInstalled(db *pkgmgr.Database, w Want) bool {
	meets := func(conditions string) bool {
		return slices.ContainsFunc(db.Versions[w.Name], func(version string) bool { return in.host.Satisfies(version, conditions, in.IgnoreEpoch) })
	}
	switch conditions := cmp.Or(in.exact[w.Name], w.Version); {
	case w.Tag != "" && w.Tag != db.Tags[w.Name]:
		return false
	case conditions == "" || conditions == wantLatest:
		return db.Versions[w.Name] != nil
	case w.latest():
		return slices.ContainsFunc(db.Versions[w.Name], func(version string) bool { return in.host.Compare(version, conditions) >= 0 })
	case in.AllowUpdates && !strings.ContainsAny(conditions, "<>!,"):
		return meets(conditions) || meets(">="+strings.TrimLeft(conditions, "="))
	default:
		return meets(conditions)
	}
}

// standIns returns the other packages that are installed as the manager's answer to that
// name: the providers of a virtual package, or the successors of an obsolete one.
func (in *installer) standIns(ctx context.Context, db *pkgmgr.Database, w Want) ([]string, error) {
	if w.pinned() || w.Source != "" || db.Versions[w.Name] != nil {
		return nil, nil
	}
	providers := db.Providers(ctx, w.Name)
	if len(providers) == 0 && db.Successors[w.Name] == nil {
		return nil, nil
	}
	if err := in.refresh(ctx); err != nil {
		return nil, err
	}
	candidates, err := in.host.Candidates(ctx, tagged([]Want{w}), in.Options)
	if candidates[w.Name] == "" {
		return providers, err
	}
	var successors []string
	for _, s := range db.Successors[w.Name] {
		if in.host.Satisfies(candidates[w.Name], s.Replaces, arg.Some(false)) {
			successors = append(successors, s.Name)
		}
	}
	return successors, err
}

// withStandIns returns the wanted packages, with what stands in for one in its place.
func (in *installer) withStandIns(ctx context.Context, db *pkgmgr.Database, wants []Want) ([]Want, error) {
	var real []Want
	for _, w := range wants {
		names, err := in.standIns(ctx, db, w)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			real = append(real, w)
		}
		for _, name := range names {
			if !slices.Contains(Names(wants), name) && !slices.Contains(Names(real), name) {
				real = append(real, Want{Name: name, Version: w.Version})
			}
		}
	}
	return real, nil
}

// predict names the versions that the present lists would give. A package
// that they lack is no fault, since an earlier state may add its repository.
func (in *installer) predict(ctx context.Context, step *state.Step, lacking []Want, upgradesSystem bool) error {
	db, err := in.host.Database(ctx)
	if err != nil {
		return err
	}
	if upgradesSystem {
		upgrades, _ := in.host.Upgrades(ctx, in.Options)
		for _, name := range slices.Sorted(maps.Keys(upgrades)) {
			step.Predicts(name, change(join(db.Versions[name]), upgrades[name]))
		}
	}
	chosen, _ := in.choose(ctx, in.host, only(lacking, func(w Want) bool { return w.Source == "" && !w.latest() }))
	for _, w := range lacking {
		step.Predicts(w.Name, change(join(db.Versions[w.Name]), cmp.Or(in.exact[w.Name], chosen[w.Name], w.Version, "installed")))
	}
	return nil
}

func (in *installer) install(ctx context.Context, p *state.Plan, wants []Want) error {
	err := in.refresh(ctx)
	if _, ok := in.host.Manager.(pkgmgr.Grouper); ok && err == nil {
		wants, err = in.lacking(ctx, in.Reinstall) // the new lists may give a group other members
	}
	if err != nil {
		return err
	}
	changes, err := in.Apply(ctx, in.env, in.host, wants)
	p.Changes.Update(changes)
	if err != nil {
		return err
	}
	// The second look would not see this after a reinstall, and a hold must not be put on the wrong version.
	lacking, err := in.lacking(ctx, false)
	if err == nil && len(lacking) > 0 {
		err = fmt.Errorf("the package manager succeeded, but %s is still missing or at another version", list(Names(lacking)))
	}
	return err
}

func list(names []string) string { return strings.Join(names, ", ") }
