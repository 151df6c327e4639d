package npm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/state"
)

// npm is the arguments that say where and how npm runs.
type npm struct {
	Dir      string          `arg:"dir"`              // The project's folder; without it, packages are global.
	User     string          `arg:"user|runas"`       // Run npm as this user.
	Registry string          `arg:"registry,keyword"` // The registry to use in place of the usual one.
	Env      shell.Variables `arg:"env,keyword"`      // Environment variables for npm.
}

// check refuses packages that cannot be named safely on npm's command line.
func check(specs ...string) error {
	bare, _ := git.CutLogins(specs)
	for _, spec := range bare {
		if shown := fetch.Redact(spec); shown != spec && (strings.Contains(shown, "http://") || strings.Contains(shown, "https://")) {
			return fmt.Errorf("every user of the host could read the credentials in %s: put them in an .npmrc, or write a repository as git+https", shown)
		}
	}
	return shell.CheckOperands("a package", specs...)
}

func (n npm) run(ctx context.Context, verb string, packages ...string) (string, error) {
	if err := check(packages...); err != nil {
		return "", err
	}
	argv := []string{"npm", verb, "--json", "--depth=0"}
	if n.Dir == "" {
		argv = append(argv, "--global")
	} else if !hostfs.IsDir(n.Dir) {
		return "", state.Lacks("there is no folder %s", n.Dir)
	}
	packages, env := git.CutLogins(packages)
	env = append(env, "npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false")
	if n.Registry != "" { // it may hold a password
		env = append(env, "npm_config_registry="+n.Registry)
	}
	if verb == "ls" || verb == "view" {
		// npm writes to its cache even to answer a question.
		scratch := filepath.Join(os.TempDir(), "xssh-npm-"+rand.Text())
		defer os.RemoveAll(scratch)
		env = append(env, "npm_config_cache="+scratch)
	}
	return shell.Command{Argv: append(argv, packages...), Dir: cmp.Or(n.Dir, "/"), User: n.User, Env: append(env, n.Env...)}.Output(ctx)
}

// Package is an installed package.
type Package struct {
	Name     string
	Version  string `data:"version"`
	Resolved string `data:"resolved,omitempty"`
}

// List returns what is installed, or those that match specs.
func (n npm) List(ctx context.Context, specs ...string) (map[string]Package, error) {
	printed, err := n.run(ctx, "ls", specs...)
	var tree struct {
		Dependencies map[string]Package
		Error        *struct{ Code string }
	}
	// npm also exits with 1 for no match, for faults in the tree that it lists, and before the first global package.
	unread := json.NewDecoder(strings.NewReader(printed)).Decode(&tree)
	if listed := tree.Error == nil || tree.Error.Code == "ELSPROBLEMS" || tree.Error.Code == "ENOENT" && n.Dir == ""; unread != nil || !listed {
		return nil, cmp.Or(err, fmt.Errorf("cannot read what npm ls printed: %s", printed))
	}
	installed := map[string]Package{}
	for name, item := range tree.Dependencies {
		if item.Version != "" {
			installed[name] = item
		}
	}
	return installed, nil
}

// Install installs packages, or with none what the project depends on.
func (n npm) Install(ctx context.Context, specs ...string) error {
	_, err := n.run(ctx, "install", specs...)
	return err
}

// Uninstall removes a package, whatever version its spec names, and checks that it is gone.
func (n npm) Uninstall(ctx context.Context, spec string) error {
	name, _ := cutVersion(spec)
	if _, err := n.run(ctx, "uninstall", name); err != nil {
		return err
	}
	installed, err := n.List(ctx)
	if _, there := installed[name]; there {
		err = errors.New("npm succeeded, but it is still installed: another package may depend on it")
	}
	return err
}
