package npm

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("npm.list", module.ReadsHost, listArgs{}, list)
	module.Register("npm.install", module.ChangesHost, installArgs{}, install)
	module.Register("npm.uninstall", module.ChangesHost, uninstallArgs{}, uninstall)
}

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

// Missing returns those of the specs that are not met: each a name with perhaps a version, range or tag, or a path or URL.
func (n npm) Missing(ctx context.Context, specs []string) (missing []string, err error) {
	installed, err := n.List(ctx)
	if err != nil {
		return nil, err
	}
	bare, _ := git.CutLogins(specs)
	for i, spec := range bare {
		switch met, err := n.meets(ctx, installed, spec); {
		case err != nil:
			return nil, err
		case !met:
			missing = append(missing, specs[i])
		}
	}
	return missing, nil
}

// cutVersion splits a spec such as @scope/name@^1.2.
func cutVersion(spec string) (name, version string) {
	if at := strings.LastIndex(spec, "@"); at > 0 {
		return spec[:at], spec[at+1:]
	}
	return spec, ""
}

// recognizable reports whether npm ls is sure to show a spec as met once it is installed. It need not for a
// URL, a repository or an alias, which npm lists under the name and address that it resolved them to.
func (n npm) recognizable(spec string) bool {
	if local, ok := n.manifest(spec); ok {
		return local.Version != ""
	}
	return registrySpec.MatchString(spec) && !strings.HasSuffix(spec, ".tgz")
}

var registrySpec = regexp.MustCompile(`^(@[^/:]+/)?[^./:][^/:]*$`)

// tagKey is a spec whose tag the registry was asked about.
type tagKey string

func (n npm) meets(ctx context.Context, installed map[string]Package, spec string) (bool, error) {
	name, version := cutVersion(spec)
	if local, ok := n.manifest(spec); ok {
		name, version = local.Name, local.Version
	} else if strings.Contains(spec, ":") {
		for _, have := range installed {
			resolved, _ := git.CutLogins([]string{have.Resolved})
			if origin, _, _ := strings.Cut(resolved[0], "#"); resolved[0] == spec || origin == spec {
				return true, nil
			}
		}
		return false, nil
	}
	have, there := installed[name]
	if !there || version == "" || version == have.Version {
		return there, nil
	}
	if isTag := strings.IndexAny(strings.TrimPrefix(version, "v"), "0123456789^~<>=*") != 0; isTag {
		printed, err := state.Once(ctx, tagKey(spec), func() (string, error) { return n.run(ctx, "view", spec, "version") })
		return strings.Trim(printed, "\" \n") == have.Version, err
	}
	matching, err := n.List(ctx, name+"@"+version)
	return matching[name].Version != "", err
}

// manifest reads the name and version of a package that is a folder or a tarball on the host.
func (n npm) manifest(spec string) (p Package, ok bool) {
	path := strings.TrimPrefix(spec, "file:")
	if strings.HasPrefix(path, ".") {
		path = filepath.Join(n.Dir, path)
	}
	if hostfs.IsDir(path) {
		path += "/package.json"
	}
	file, err := os.Open(path)
	if err != nil {
		return p, false
	}
	defer file.Close()
	var content io.Reader = file
	if filepath.Base(path) != "package.json" {
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return p, false
		}
		archive := tar.NewReader(unzipped)
		for header, err := archive.Next(); err == nil; header, err = archive.Next() {
			if _, name, _ := strings.Cut(header.Name, "/"); name == "package.json" {
				break
			}
		}
		content = archive
	}
	err = json.NewDecoder(content).Decode(&p)
	return p, err == nil && filepath.IsAbs(path)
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

type listArgs struct {
	Package []string `arg:"pkg"` // Only this package.
	npm

	_ struct{} `unsupported:"depth"`
}

// list returns the version of each package that is installed directly.
func list(ctx context.Context, _ *module.Env, a listArgs) (map[string]Package, error) {
	return a.List(ctx, a.Package...)
}

type installArgs struct {
	Package  []string `arg:"pkg"`  // The package; without any, what the project depends on.
	Packages []string `arg:"pkgs"` // Several packages.
	npm

	_ struct{} `unsupported:"dry_run" inert:"silent"`
}

// install installs Node packages, and returns all that is then installed.
func install(ctx context.Context, _ *module.Env, a installArgs) (map[string]Package, error) {
	specs := append(a.Package, a.Packages...)
	if len(specs) == 0 && a.Dir == "" {
		return nil, errors.New("name a package or a project's folder")
	}
	if err := a.Install(ctx, specs...); err != nil {
		return nil, err
	}
	return a.List(ctx)
}

type uninstallArgs struct {
	Package string `arg:"pkg,required"` // The package.
	npm
}

// uninstall removes a Node package.
func uninstall(ctx context.Context, env *module.Env, a uninstallArgs) (bool, error) {
	err := a.Uninstall(ctx, a.Package)
	if _, refused := errors.AsType[*shell.ExitError](err); refused {
		return env.AnswerFalse(ctx, err), nil
	}
	return true, err
}
