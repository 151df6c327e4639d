package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkg.installed", Installed{}, state.Uninterruptible)
	state.Register("pkg.latest", Latest{}, state.Uninterruptible)
}

// Installed keeps packages installed, at the given versions if there are any.
type Installed struct {
	installation
	AllowUpdates bool          `arg:"allow_updates"` // Accept a version newer than the one given.
	Hold         arg.Opt[bool] `arg:"hold"`          // Whether the packages are held at their versions.
}

// Sources implements [state.Sourcer].
func (s Installed) Sources() []state.Source {
	var sources []state.Source
	for _, w := range s.installation.Sources {
		sources = append(sources, state.Source{URLs: []string{w.Version}})
	}
	return sources
}

// Plan implements [state.State].
func (s Installed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return (&installer{Installed: s, env: env, host: h}).plan(ctx, s.Wanted(h))
}

// Latest keeps packages installed at the newest version that the repositories have.
type Latest struct {
	installation

	_ struct{} `inert:"hold allow_updates"`
}

// Validate implements [state.Validator].
func (s Latest) Validate() error {
	if len(s.Sources) > 0 {
		return errors.New("pkg.latest takes no sources: use pkg.installed")
	}
	return s.installation.Validate()
}

// Plan implements [state.State].
func (s Latest) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	wants := s.Wanted(h)
	for i := range wants {
		wants[i].Version = wantLatest
	}
	s.Reinstall = false
	return (&installer{Installed: Installed{installation: s.installation}, env: env, host: h}).plan(ctx, wants)
}

// installer is one planning of an installation.
type installer struct {
	Installed
	env  *module.Env
	host *host
	// exact has the version that a package must end at, for those that are wanted at the latest or from a file.
	exact map[string]string
}

// refresh updates the package lists as the state asks, at most once.
func (in *installer) refresh(ctx context.Context) error {
	refresh := in.Refresh
	in.Refresh = arg.Some(false)
	return in.host.RefreshIf(ctx, refresh, in.Options)
}

func (in *installer) plan(ctx context.Context, wants []Want) (*state.Plan, error) {
	db, err := in.host.Database(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.findExactVersions(ctx, db, wants); err != nil {
		return nil, err
	}
	lacking := wants
	if !in.Reinstall {
		if lacking, err = in.lacking(ctx, db, wants); err != nil {
			return nil, err
		}
	}
	p := new(state.Plan)
	if len(lacking) > 0 {
		step := p.Add("install "+list(Names(lacking)), func(ctx context.Context) error { return in.install(ctx, p, lacking) })
		if in.env.Test {
			in.predict(ctx, step, db, lacking)
		}
	}
	if in.Hold.Set {
		err = planHolds(ctx, p, in.host, Names(wants), in.Hold.Value, mergedWithVersions)
	}
	return p, err
}

func (in *installer) findExactVersions(ctx context.Context, db *pkgmgr.Database, wants []Want) (err error) {
	in.exact = map[string]string{}
	if latest := slices.DeleteFunc(slices.Clone(wants), func(w Want) bool { return w.Version != wantLatest }); len(latest) > 0 {
		if err := in.refresh(ctx); err != nil {
			return err
		}
		if in.exact, err = in.host.Newer(ctx, Names(latest), in.Options); err != nil {
			return err
		}
	}
	for _, w := range wants {
		if w.Source != "" && db.Versions[w.Name] != nil {
			if in.exact[w.Name], err = in.SourceVersion(ctx, in.env, in.host, w.Source); err != nil {
				return err
			}
		}
	}
	return nil
}

// lacking returns the packages that are missing or at a wrong version.
func (in *installer) lacking(ctx context.Context, db *pkgmgr.Database, wants []Want) ([]Want, error) {
	var lacking []Want
	for _, w := range wants {
		conditions := cmp.Or(in.exact[w.Name], w.Version)
		if conditions == wantLatest {
			conditions = ""
		}
		if in.AllowUpdates && conditions != "" && w.Version != wantLatest && !strings.ContainsAny(conditions, "<>!,") {
			if in.anySatisfies(db.Versions[w.Name], ">="+strings.TrimLeft(conditions, "=")) {
				continue
			}
		}
		if in.anySatisfies(db.Versions[w.Name], conditions) {
			continue
		}
		if conditions == "" && w.Source == "" && db.Provides(ctx, w.Name) {
			if virtual, err := in.isVirtual(ctx, w.Name); err != nil {
				return nil, err
			} else if virtual {
				continue
			}
		}
		lacking = append(lacking, w)
	}
	return lacking, nil
}

func (in *installer) anySatisfies(versions []string, conditions string) bool {
	return slices.ContainsFunc(versions, func(version string) bool { return in.host.Satisfies(version, conditions, in.IgnoreEpoch) })
}

// isVirtual reports whether no real package has that name.
func (in *installer) isVirtual(ctx context.Context, name string) (bool, error) {
	if err := in.refresh(ctx); err != nil {
		return false, err
	}
	offers, err := in.host.Available(ctx, []string{name}, in.Options)
	return offers[name].Candidate == "", err
}

// predict names the versions that the present lists would give. A package
// that they lack is no fault, since an earlier state may add its repository.
func (in *installer) predict(ctx context.Context, step *state.Step, db *pkgmgr.Database, lacking []Want) {
	offers, _ := in.host.Available(ctx, Names(lacking), in.Options)
	for _, w := range lacking {
		version := in.exact[w.Name]
		if w.Source == "" && w.Version != wantLatest {
			version, _ = in.Choose(in.host, w, offers[w.Name])
		}
		step.Predicts(w.Name, Change(join(db.Versions[w.Name]), cmp.Or(version, w.Version, "installed")))
	}
}

func (in *installer) install(ctx context.Context, p *state.Plan, wants []Want) error {
	if err := in.refresh(ctx); err != nil {
		return err
	}
	changes, err := in.Apply(ctx, in.env, in.host, wants)
	p.Changes.Update(changes)
	if err != nil {
		return err
	}
	db, err := in.host.Database(ctx)
	if err != nil {
		return err
	}
	lacking, err := in.lacking(ctx, db, wants)
	if err == nil && len(lacking) > 0 {
		err = fmt.Errorf("the package manager succeeded, but %s is still missing or at another version", list(Names(lacking)))
	}
	return err
}

func list(names []string) string { return strings.Join(names, ", ") }
