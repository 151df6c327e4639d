package pip

import (
	"context"
	"errors"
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
