package pip

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Index is the arguments that say where packages come from, and what comes with them.
type Index struct {
	IndexURL     string    `arg:"index_url,keyword"`       // The index to use in place of the usual one.
	ExtraIndexes arg.Words `arg:"extra_index_url,keyword"` // Further indexes.
	PreReleases  bool      `arg:"pre_releases,keyword"`    // Accept versions that are not yet released.
	NoDeps       bool      `arg:"no_deps,keyword"`         // Leave out what the packages depend on.
	NoBinary     arg.Words `arg:"no_binary,keyword"`       // The packages to build from source, or :all:.
	Requirements arg.Words `arg:"requirements,keyword"`    // Files of requirements, as paths or URLs.

	_ struct{} `unsupported:"use_wheel,no_use_wheel,process_dependency_links"`
}

// Sources implements [state.Sourcer].
func (i Index) Sources() (sources []state.Source) {
	for _, file := range i.Requirements {
		if strings.HasPrefix(file, "salt://") {
			sources = append(sources, state.Source{URLs: []string{file}})
		}
	}
	return sources
}

// Postpone is [state.Postpone] for an error of [Installation.Prepare]: no state can add a file to the file server.
func Postpone(ctx context.Context, env *module.Env, err error) (*state.Plan, error) {
	if missing, ok := errors.AsType[*fetch.NotFoundError](err); ok {
		return state.PendingIf(missing.MayAppear(ctx, env), err)
	}
	return state.Postpone(env, err)
}

// Installation is the arguments of pip install, less the packages.
type Installation struct {
	Pip
	Index
	Editable        arg.Words    `arg:"editable,keyword"`         // Projects to install in place, as paths or repository URLs.
	FindLinks       arg.Words    `arg:"find_links,keyword"`       // Folders or pages that hold packages.
	NoIndex         bool         `arg:"no_index,keyword"`         // Use only find_links.
	Target          string       `arg:"target,keyword"`           // Install into this folder.
	Source          string       `arg:"source,keyword"`           // The folder for the clones of editable projects.
	Upgrade         bool         `arg:"upgrade,keyword"`          // Install the newest version that is allowed.
	ForceReinstall  bool         `arg:"force_reinstall,keyword"`  // Install again on every run.
	IgnoreInstalled bool         `arg:"ignore_installed,keyword"` // Install over what is there, on every run.
	ExistsAction    string       `arg:"exists_action,keyword"`    // What to do about a path that is in the way: s, i, w or b.
	GlobalOptions   arg.Words    `arg:"global_options,keyword"`   // Options for setup.py.
	Cert            string       `arg:"cert,keyword"`             // A file of certificates to trust.
	TrustedHosts    arg.Words    `arg:"trusted_host,keyword"`     // Hosts to trust without a certificate.
	NoCacheDir      bool         `arg:"no_cache_dir,keyword"`     // Use no cache.
	CacheDir        string       `arg:"cache_dir,keyword"`        // The folder for pip's cache.
	ExtraArgs       []data.Value `arg:"extra_args,keyword"`       // More arguments for pip's command line: words, or maps from an option to its value.

	_ struct{} `unsupported:"mirrors,build,download,download_cache,no_install,no_download,install_options,allow_all_external,allow_external,allow_unverified"`
}

// Parse checks the arguments, and reads the packages.
func (in Installation) Parse(packages []string) (wanted []requirement, err error) {
	for _, text := range packages {
		r, errParse := parseRequirement(text)
		wanted, err = append(wanted, r), errors.Join(err, errParse)
	}
	if !slices.Contains([]string{"", "s", "i", "w", "b"}, strings.ToLower(in.ExistsAction)) {
		err = errors.Join(err, errors.New(`the argument "exists_action" must be s, i, w or b`))
	}
	if in.NoIndex && (in.IndexURL != "" || len(in.ExtraIndexes) > 0) {
		err = errors.Join(err, errors.New(`"no_index" cannot be given with an index`))
	}
	return wanted, errors.Join(err, shell.CheckOperands("an editable project", in.Editable...))
}

func (in Installation) options() []string {
	options := settings("--target=", in.Target, "--src=", in.Source, "--exists-action=", strings.ToLower(in.ExistsAction),
		"--cert=", in.Cert, "--cache-dir=", in.CacheDir, "--no-binary=", strings.Join(in.NoBinary, ","))
	for option, on := range map[string]bool{
		"--pre": in.PreReleases, "--no-deps": in.NoDeps, "--no-index": in.NoIndex, "--upgrade": in.Upgrade,
		"--force-reinstall": in.ForceReinstall, "--ignore-installed": in.IgnoreInstalled, "--no-cache-dir": in.NoCacheDir,
	} {
		if on {
			options = append(options, option)
		}
	}
	for option, values := range map[string][]string{"--global-option=": in.GlobalOptions, "--trusted-host=": in.TrustedHosts} {
		options = append(options, prefixed(option, values)...)
	}
	return options
}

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

type installArgs struct {
	Packages arg.Words `arg:"pkgs"` // The packages: a list, or one text with commas.
	Installation
}

// install installs Python packages.
func install(ctx context.Context, env *module.Env, a installArgs) (*data.Map, error) {
	j, err := a.Prepare(ctx, env, JoinConditions(a.Packages))
	if err != nil || j.Empty() {
		return success(""), err
	}
	outcome, err := j.Run(ctx)
	return success(outcome.Printed), err
}

// JoinConditions puts back together a package such as django>=4,<5, which splitting a list at commas has cut in two.
func JoinConditions(words []string) (packages []string) {
	for _, word := range words {
		if last := len(packages) - 1; last >= 0 && strings.IndexAny(word, "<>=!~") == 0 {
			packages[last] += "," + word
		} else {
			packages = append(packages, word)
		}
	}
	return packages
}
