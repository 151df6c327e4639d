package pip

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
)

// Job is an installation that has been compared with the host.
type Job struct {
	Installation
	Wanted []requirement // less those that need nothing
	Before Packages

	files *requirementFiles
}

// Prepare reads the requirements and what is installed.
func (in Installation) Prepare(ctx context.Context, env *module.Env, packages []string) (*Job, error) {
	in.Env = slices.Concat(in.Env, settings("PIP_INDEX_URL=", in.IndexURL))
	j := &Job{Installation: in}
	var err error
	if j.Wanted, err = in.Parse(packages); err != nil {
		return nil, err
	}
	if j.files, err = readRequirements(ctx, env, in.Requirements, in.dir()); err != nil {
		return nil, err
	}
	if j.Before, err = j.installed(ctx); err != nil || in.Upgrade || in.ForceReinstall || in.IgnoreInstalled {
		return j, err
	}
	// Beside a file of requirements, a package that is already right still limits what pip may choose.
	if len(in.Requirements) == 0 {
		j.Wanted = slices.DeleteFunc(j.Wanted, func(r requirement) bool { return r.MetBy(j.Before) })
	}
	j.Editable = slices.DeleteFunc(slices.Clone(in.Editable), func(project string) bool {
		for _, have := range j.Before {
			if have.Editable == filepath.Clean(project) {
				return true
			}
		}
		return false
	})
	return j, nil
}

func (j *Job) installed(ctx context.Context) (Packages, error) {
	return j.List(ctx, settings("--path=", j.Target)...)
}

// Empty reports whether pip need not run.
func (j *Job) Empty() bool { return len(j.Wanted)+len(j.Editable)+len(j.Requirements) == 0 }

// unmet returns the wanted packages that are not among these, though pip list would show them once installed.
func (j *Job) unmet(installed Packages) (texts []string) {
	for _, r := range j.Wanted {
		// Extra arguments, such as --prefix, may put it where pip list does not look.
		if !r.direct && !r.marked && len(j.ExtraArgs) == 0 && !r.MetBy(installed) {
			texts = append(texts, r.Text)
		}
	}
	return texts
}

// LeftToPip reports whether only pip can tell if there is anything to do, so that it runs every time:
// for an upgrade, a reinstall, a file of requirements, a URL or a marker.
func (j *Job) LeftToPip() bool { return len(j.unmet(j.Before)) == 0 }

func (j *Job) install(ctx context.Context, options ...string) (string, error) {
	entries := slices.Concat(prefixed("--extra-index-url=", j.ExtraIndexes), prefixed("--find-links=", j.FindLinks), prefixed("--editable=", j.Editable))
	for _, r := range j.Wanted {
		entries = append(entries, r.Text)
	}
	if j.Target != "" && j.replaces() {
		options = append(options, "--upgrade")
	}
	extra, pip := j.extras(), j.Pip
	pip.Env = slices.Concat(pip.Env, extra.env)
	run := func(more ...string) (string, error) {
		return pip.runWith(ctx, j.files, slices.Concat([]string{"install"}, options, more, j.options(), extra.args), slices.Concat(entries, extra.entries))
	}
	if !j.Upgrade {
		return run(settings("--log=", j.Log)...)
	}
	return j.askingIndex(j.pinned(), func(logOption string) (string, error) { return run(logOption) })
}

// Idle reports, changing nothing, whether pip is sure to install nothing. A pip before 22.2 cannot say.
func (j *Job) Idle(ctx context.Context) bool {
	beyondAsking := func(r requirement) bool {
		return r.direct && !strings.HasSuffix(r.Text, ".whl") || !r.marked && !r.MetBy(j.Before)
	}
	if j.ForceReinstall || j.IgnoreInstalled || j.files.builds || len(j.Editable) > 0 || slices.ContainsFunc(j.Wanted, beyondAsking) {
		return false
	}
	unlogged := *j
	unlogged.Log = ""
	printed, err := unlogged.install(ctx, "--dry-run", "--quiet", "--report=-")
	var report struct{ Install []json.RawMessage }
	return err == nil && json.Unmarshal([]byte(printed), &report) == nil && len(report.Install) == 0
}

// Outcome is what came of a job.
type Outcome struct {
	After   Packages
	Printed string
}

// Installed reports whether pip installed a package, be it the same version again; with no name, any package.
func (o Outcome) Installed(name string) bool {
	all := installedBy(o.Printed)
	return name == "" && len(all) > 0 || slices.Contains(all, normalize(name+"-"+o.After[name].Version))
}

// installedBy returns each name-version that pip says it installed, normalized.
func installedBy(printed string) (packages []string) {
	_, list, _ := strings.Cut(printed, "Successfully installed ")
	for word := range strings.FieldsSeq(list) {
		packages = append(packages, normalize(word))
	}
	return packages
}

// Run runs pip, and checks that the packages are then there.
func (j *Job) Run(ctx context.Context) (Outcome, error) {
	printed, err := j.install(ctx)
	if err == nil && j.Target != "" {
		err = j.finishTarget(ctx, printed)
	}
	after, errAfter := j.installed(ctx)
	if errAfter != nil {
		after = j.Before
	}
	err = errors.Join(err, errAfter)
	if unmet := j.unmet(after); err == nil && len(unmet) > 0 {
		err = fmt.Errorf("pip succeeded, but does not list %s", strings.Join(unmet, ", "))
	}
	return Outcome{after, printed}, err
}
