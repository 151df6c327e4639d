package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("virtualenv.create", module.ChangesHost, createArgs{}, create).
		ByPosition("path", "venv_bin", "system_site_packages", "distribute", "clear", "python", "extra_search_dir", "never_download", "prompt")
}

// Virtualenv is the arguments that say how a virtual environment is made.
type Virtualenv struct {
	Program       string    `arg:"venv_bin"`             // The virtualenv program. Where the host has none, Python's own venv is used.
	SystemSite    bool      `arg:"system_site_packages"` // Let it see the host's packages.
	Clear         bool      `arg:"clear"`                // Make it anew, on every run.
	Python        string    `arg:"python"`               // The Python to make it of.
	SearchDirs    arg.Words `arg:"extra_search_dir"`     // Folders that hold wheels of pip and setuptools.
	NeverDownload bool      `arg:"never_download"`       // Do not fetch a newer pip for it.
	Prompt        string    `arg:"prompt"`               // What a shell shows while it is active.

	_ struct{} `unsupported:"distribute,pip,symlinks,upgrade"`
}

// CheckEnvironment refuses a path at which no environment may be made.
func CheckEnvironment(path string) error {
	if !filepath.IsAbs(path) || filepath.Clean(path) == "/" {
		return fmt.Errorf("the environment %q must be an absolute path below /", path)
	}
	return nil
}

// Create makes the environment.
func (v Virtualenv) Create(ctx context.Context, env *module.Env, path string, how shell.Command) (string, error) {
	if err := CheckEnvironment(path); err != nil {
		return "", err
	}
	program := cmp.Or(v.Program, config.Text(env, "venv_bin", ""), shell.Which("virtualenv"), "venv")
	argv := slices.Concat([]string{program}, settings("--python=", v.Python), prefixed("--extra-search-dir=", v.SearchDirs))
	if v.NeverDownload {
		argv = append(argv, "--never-download")
	}
	if name := filepath.Base(program); name == "venv" || strings.HasPrefix(name, "pyvenv") {
		if argv = []string{cmp.Or(v.Python, "python3"), "-m", "venv"}; len(v.SearchDirs) > 0 {
			return "", errors.New(`"extra_search_dir" needs the virtualenv program`)
		}
	}
	argv = append(argv, settings("--prompt=", v.Prompt)...)
	if v.SystemSite {
		argv = append(argv, "--system-site-packages")
	}
	if v.Clear {
		argv = append(argv, "--clear")
	}
	how.Argv, how.Dir = append(argv, path), "/"
	return how.Output(ctx)
}

type createArgs struct {
	Path string `arg:"path,required"` // The environment's folder.
	Virtualenv
	User string `arg:"user"` // Make it as this user.

	_ struct{} `inert:"use_vt"`
}

// create makes a virtual environment.
func create(ctx context.Context, env *module.Env, a createArgs) (*data.Map, error) {
	printed, err := a.Create(ctx, env, a.Path, shell.Command{User: a.User})
	return success(printed), err
}
