package pkgmgr

import (
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
)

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

	AptInstall AptInstall

	_ struct{} `unsupported:"debconf downloadonly download_only pkg_verify root diff_attr branch novendorchange dryrun security minimal exclude excludes repos get_extra_options" inert:"skip_suggestions normalize split_arch watch_flags report_reboot_exit_codes use_context check_update" unknown:"warn"`
}

// AptInstall is the arguments of cmd.run with which Salt runs apt-get install, and no other command.
type AptInstall struct {
	Timeout         float64 `arg:"timeout,keyword"`          // apt: seconds after which the installation is killed.
	PrependPath     string  `arg:"prepend_path,keyword"`     // apt: folders to put at the front of its PATH.
	SuccessRetcodes []int   `arg:"success_retcodes,keyword"` // apt: further exit statuses that count as 0.
}
