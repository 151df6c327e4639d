package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// Pip is the arguments that say which pip to run, and how.
type Pip struct {
	BinEnv  string          `arg:"bin_env"`              // A virtual environment, or the path of a pip or a Python; the host's pip3 unless given.
	User    string          `arg:"user"`                 // Run pip as this user.
	Group   string          `arg:"group,keyword"`        // Run it as this group.
	Dir     string          `arg:"cwd"`                  // The folder to run it in.
	Env     shell.Variables `arg:"env_vars|env,keyword"` // Environment variables for it.
	Proxy   string          `arg:"proxy,keyword"`        // The proxy to go through.
	Timeout string          `arg:"timeout,keyword"`      // How many seconds to wait for a server.
	Log     string          `arg:"log,keyword"`          // A file for pip's full log of what it changes.

	_ struct{} `inert:"use_vt,disable_version_check"`
}

func (p Pip) program() ([]string, error) {
	if p.BinEnv == "" {
		if pip := cmp.Or(shell.Which("pip3"), shell.Which("pip")); pip != "" {
			return []string{pip}, nil
		}
		return nil, state.Lacks("the host has no pip")
	}
	candidates := []string{p.BinEnv}
	if hostfs.IsDir(p.BinEnv) {
		candidates = []string{p.BinEnv + "/bin/python3", p.BinEnv + "/bin/python", p.BinEnv + "/python3", p.BinEnv + "/python", p.BinEnv + "/bin/pip"}
	}
	for _, candidate := range candidates {
		if path := shell.Which(candidate); path != "" {
			if name := filepath.Base(path); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
				return []string{path, "-m", "pip"}, nil
			}
			return []string{path}, nil
		}
	}
	return nil, state.Lacks("there is no pip or Python at %s", p.BinEnv)
}

func (p Pip) run(ctx context.Context, args ...string) (string, error) {
	program, err := p.program()
	if err != nil {
		return "", err
	}
	if p.Dir != "" && !hostfs.IsDir(p.Dir) {
		return "", state.Lacks("there is no folder %s", p.Dir)
	}
	// An address may hold a password, so it travels in the environment.
	env := settings("PIP_DISABLE_PIP_VERSION_CHECK=", "1", "PIP_NO_INPUT=", "1", "PIP_PROXY=", p.Proxy, "PIP_TIMEOUT=", p.Timeout, "LC_ALL=", "C.UTF-8")
	if args[0] != "install" || slices.Contains(args, "--dry-run") {
		env = append(env, "PYTHONDONTWRITEBYTECODE=1")
	}
	return shell.Command{Argv: append(program, args...), User: p.User, Group: p.Group, Dir: p.dir(), Env: append(env, p.Env...)}.Output(ctx)
}

func (p Pip) dir() string { return cmp.Or(p.Dir, "/") }

// path returns where pip would find a path.
func (p Pip) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir(), name)
}

// settings joins each prefix to the value after it, and drops those that have none.
func settings(pairs ...string) (joined []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			joined = append(joined, pair[0]+pair[1])
		}
	}
	return joined
}

func prefixed(option string, values []string) (options []string) {
	for _, value := range values {
		options = append(options, option+value)
	}
	return options
}

// Package is an installed package.
type Package struct {
	Name, Version string
	Latest        string `json:"latest_version"`
	Editable      string `json:"editable_project_location"`
}

// Packages is packages by their normalized names.
type Packages map[string]Package

// List returns what is installed.
func (p Pip) List(ctx context.Context, options ...string) (Packages, error) {
	printed, err := p.run(ctx, append([]string{"list", "--format=json"}, options...)...)
	if err != nil {
		return nil, err
	}
	return parseList(printed)
}

func parseList(printed string) (Packages, error) {
	var listed []Package
	if err := json.NewDecoder(strings.NewReader(printed)).Decode(&listed); err != nil {
		return nil, fmt.Errorf("cannot read what pip list printed: %w", err)
	}
	packages := Packages{}
	for _, item := range listed {
		packages[normalize(item.Name)] = item
	}
	return packages, nil
}

// Since returns name==version for each package that was not there before.
func (p Packages) Since(before Packages) (pins []string) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if p[name] != before[name] {
			pins = append(pins, p[name].Name+"=="+p[name].Version)
		}
	}
	return pins
}
