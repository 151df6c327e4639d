package pip

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pip.installed", Installed{})
	state.Register("pip.removed", Removed{})
	state.Register("pip.uptodate", UpToDate{})
}

// Installed installs Python packages.
type Installed struct {
	Name   string   `arg:"name,required"` // The package, perhaps with conditions as in django>=4.2, unless pkgs, requirements or editable is given.
	Pkgs   packages `arg:"pkgs"`          // Several packages.
	PipBin string   `arg:"pip_bin"`       // An older name for bin_env.
	Installation

	// Salt passes the unsupported ones on to cmd.run.
	_ struct{} `unsupported:"stdin clean_env prepend_path success_retcodes success_stdout success_stderr" inert:"repo" unknown:"warn"`
}

// packages is a list whose items may also be maps from a name to its conditions.
type packages []string

// Decode implements [arg.Decoder].
func (p *packages) Decode(v data.Value) error {
	var items []data.Value
	err := arg.Decode(&items, v)
	for _, item := range items {
		pairs, isMap := item.(*data.Map)
		if !isMap {
			*p = append(*p, data.Str(item))
		}
		for name := range pairs.All() {
			*p = append(*p, data.Str(name)+" "+pairs.Text(name))
		}
	}
	return err
}

func (s Installed) packages() []string {
	switch {
	case len(s.Requirements)+len(s.Editable) > 0:
		return nil
	case len(s.Pkgs) > 0:
		return s.Pkgs
	}
	return []string{s.Name}
}

// Validate implements [state.Validator].
func (s Installed) Validate() error {
	_, err := s.Parse(s.packages())
	return err
}

// Warnings implements [state.Warner].
func (s Installed) Warnings() []string {
	if len(s.Pkgs) > 0 && s.packages() == nil {
		return []string{`as in Salt, "pkgs" has no effect beside "requirements" or "editable"`}
	}
	return nil
}

// Plan implements [state.State].
func (s Installed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.BinEnv = cmp.Or(s.BinEnv, s.PipBin)
	job, err := s.Prepare(ctx, env, s.packages())
	if err != nil {
		return Postpone(ctx, env, err)
	}
	p := new(state.Plan)
	if job.Empty() || env.Test && job.Idle(ctx) {
		return p, nil
	}
	what := slices.Concat(job.Requirements, job.Editable)
	for _, r := range job.Wanted {
		what = append(what, r.Text)
	}
	for i := range what {
		what[i] = fetch.Redact(what[i])
	}
	step := p.Add("install "+strings.Join(what, ", "), func(ctx context.Context) error {
		outcome, err := job.Run(ctx)
		if report(&p.Changes, job, outcome); p.Changes.Len() == 0 {
			p.Comment = "Already as declared"
		}
		return err
	})
	if job.LeftToPip() {
		step.Always()
	}
	return p, nil
}

func report(changes *data.Map, job *Job, outcome Outcome) {
	moved := outcome.After.Since(job.Before)
	if len(moved) == 0 && !outcome.Installed("") {
		return
	}
	if len(job.Requirements) > 0 {
		changes.Set("requirements", true)
	}
	if len(job.Editable) > 0 {
		changes.Set("editable", true)
	}
	for _, r := range job.Wanted {
		switch now, listed := outcome.After[r.Name]; {
		case !listed && outcome.Installed(""):
			changes.Set(fetch.Redact(r.Text)+"==???", "Installed")
		case now != job.Before[r.Name] || outcome.Installed(r.Name):
			changes.Set(r.Label()+"=="+now.Version, "Installed")
		}
	}
	if changes.Len() == 0 {
		for _, dependency := range moved {
			changes.Set(dependency, "Installed")
		}
	}
}

// Removed removes a Python package.
type Removed struct {
	Name         string    `arg:"name,required"` // The package; with conditions, it goes only if it meets them.
	Requirements arg.Words `arg:"requirements"`  // Files that list more packages to remove along with it.
	Pip
}

// Validate implements [state.Validator].
func (s Removed) Validate() error {
	r, err := parseRequirement(s.Name)
	if err == nil && (r.Name == "" || strings.Contains(s.Name, ";")) {
		err = errors.New("give the package to remove by its name, without a URL, path or marker")
	}
	return err
}

// Plan implements [state.State].
func (s Removed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	installed, err := s.List(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	files, err := readRequirements(ctx, env, s.Requirements, s.dir())
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	labels := map[string]string{}
	for _, r := range files.listed {
		if _, there := installed[r.Name]; there { // as with pip, at any version
			labels[r.Name] = r.Label()
		}
	}
	job := removal{Requirements: s.Requirements, Pip: s.Pip}
	if r, _ := parseRequirement(s.Name); r.MetBy(installed) {
		job.Names, labels[r.Name] = []string{r.Name}, fetch.Redact(s.Name)
	}
	p := new(state.Plan)
	remove := func(ctx context.Context) error {
		_, err := uninstall(ctx, env, job)
		if err != nil || len(labels) == 0 {
			s.reportGone(ctx, &p.Changes, installed)
		}
		return err
	}
	if names := slices.Sorted(maps.Keys(labels)); len(names) > 0 {
		step := p.Add("remove "+strings.Join(names, ", "), remove)
		for _, name := range names {
			step.Reports(labels[name], "Removed")
		}
	} else if files.builds { // only pip can tell what a URL or a path names
		p.Add("remove what the requirements name, if it is there", remove).Always()
	}
	return p, nil
}

// reportGone notes the packages that pip has removed.
func (s Removed) reportGone(ctx context.Context, changes *data.Map, before Packages) {
	after, err := s.List(ctx)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, there := after[name]; err == nil && !there {
			changes.Set(before[name].Name, "Removed")
		}
	}
}

// UpToDate upgrades every Python package.
type UpToDate struct {
	Name string `arg:"name,required"` // A name for the state.
	Pip
}

// Plan implements [state.State].
func (s UpToDate) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	newest, err := listUpgrades(ctx, env, s.Pip)
	if err != nil {
		return state.Postpone(env, err)
	}
	if len(newest) == 0 {
		return new(state.Plan), nil
	}
	names := slices.Sorted(maps.Keys(newest))
	job, err := Installation{Pip: s.Pip, Upgrade: true}.Prepare(ctx, env, names)
	p := new(state.Plan)
	if err != nil || env.Test && job.Idle(ctx) {
		return p, err
	}
	// Always, since a package that another one holds back is still outdated after a correct run.
	step := p.Add("upgrade "+strings.Join(names, ", "), func(ctx context.Context) error {
		outcome, err := job.Run(ctx)
		for name, now := range outcome.After {
			if old := job.Before[name]; old != now {
				p.Changes.Set(now.Name, data.NewMap("old", old.Version, "new", now.Version))
			}
		}
		return err
	}).Always()
	for _, name := range names {
		step.Predicts(name, data.NewMap("old", job.Before[normalize(name)].Version, "new", newest[name]))
	}
	return p, nil
}
