package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("git.config_get", module.ReadsHost, getArgs{}, configGet)
	module.Register("git.config_get_regexp", module.ReadsHost, searchArgs{}, configSearch)
	module.Register("git.config_set", module.ChangesHost, setArgs{}, configSet)
	module.Register("git.config_unset", module.ChangesHost, unsetArgs{}, configUnset)
}

// config is the arguments that choose a configuration file.
type config struct {
	Repo   string `arg:"repo|cwd"`       // The repository whose configuration is meant.
	Global bool   `arg:"global,keyword"` // Mean the user's own configuration instead.
	Runner
}

// Validate implements [state.Validator].
func (c config) Validate() error {
	if !c.Global && !filepath.IsAbs(c.Repo) {
		return errors.New(`give the absolute path of a repository, or set "global"`)
	}
	return nil
}

// Edits implements [state.Editor]. git fails at another git's lock, and does not wait for it.
func (c config) Edits(*module.Env) []string {
	if c.Global {
		return []string{hostfs.Expand("~" + c.User + "/.gitconfig")}
	}
	return []string{c.Repo}
}

// scope returns where to run git, and the option that names the file.
func (c config) scope() (Repo, string, error) {
	switch err := c.Validate(); {
	case err != nil:
		return Repo{}, "", err
	case c.Global:
		return c.In("/"), "--global", nil
	case !hostfs.IsDir(c.Repo):
		return Repo{}, "", state.Lacks("there is no repository at %s", c.Repo)
	}
	return c.In(c.Repo), "--local", nil
}

func (c config) ask(ctx context.Context, action string, operands ...string) (string, error) {
	repo, file, err := c.scope()
	if err != nil {
		return "", err
	}
	printed, err := repo.command(append([]string{"config", file, "--null", action, "--"}, operands...)).Output(ctx)
	if exit := shell.Exited(err, 1); exit != nil && exit.Stderr == "" {
		return "", nil // no such key
	}
	return printed, err
}

func records(printed string) []string {
	parts := strings.Split(printed, "\x00")
	return parts[:len(parts)-1]
}

// Values returns all the values of a key.
func (c config) Values(ctx context.Context, key string) ([]string, error) {
	if section, subsection, name := splitKey(key); holdsLogin(key) {
		all, err := c.Search(ctx, "@", "")
		return all[strings.ToLower(section)+"."+subsection+"."+strings.ToLower(name)], err
	}
	printed, err := c.ask(ctx, "--get-all", key)
	return records(printed), err
}

// Search returns the values, of those that match valuePattern, of each key that matches a pattern.
func (c config) Search(ctx context.Context, pattern, valuePattern string) (map[string][]string, error) {
	printed, err := c.ask(ctx, "--get-regexp", given(pattern, valuePattern)...)
	found := map[string][]string{}
	for _, record := range records(printed) {
		key, value, _ := strings.Cut(record, "\n")
		found[key] = append(found[key], value)
	}
	return found, err
}

func given(operands ...string) []string {
	return slices.DeleteFunc(operands, func(operand string) bool { return operand == "" })
}

// Unset removes the values of a key that match a pattern, or with none all of them.
func (c config) Unset(ctx context.Context, key, valuePattern string) error {
	_, err := c.ask(ctx, "--unset-all", given(key, valuePattern)...)
	return err
}

// Values is the arguments that give a key one value or several.
type Values struct {
	Value    arg.Opt[string] `arg:"value"`    // The value.
	Multivar arg.Words       `arg:"multivar"` // Several values.
}

// List returns the values.
func (v Values) List() ([]string, error) {
	if v.Value.Set == (len(v.Multivar) > 0) {
		return nil, errors.New(`give either "value" or "multivar"`)
	}
	if v.Value.Set {
		return []string{v.Value.Value}, nil
	}
	return v.Multivar, nil
}

type keyArgs struct {
	Key string `arg:"key,required"` // The key, such as user.email.
}

type getArgs struct {
	keyArgs
	config
	All bool `arg:"all,keyword"` // Return a list of all its values.
}

// configGet returns the value of a key, or null.
func configGet(ctx context.Context, _ *module.Env, a getArgs) (data.Value, error) {
	values, err := a.Values(ctx, a.Key)
	switch {
	case len(values) == 0:
		return nil, err
	case a.All:
		return data.From(values), err
	}
	return values[len(values)-1], err
}

type searchArgs struct {
	keyArgs
	ValuePattern string `arg:"value_regex"` // Only the values that match this.
	config
}

// configSearch returns the values of each key that matches a regular expression.
func configSearch(ctx context.Context, _ *module.Env, a searchArgs) (map[string][]string, error) {
	return a.Search(ctx, a.Key, a.ValuePattern)
}

type setArgs struct {
	keyArgs
	Values
	config
	Add bool `arg:"add,keyword"` // Keep the values that the key has.
}

// configSet sets a key, and returns its values.
func configSet(ctx context.Context, env *module.Env, a setArgs) ([]string, error) {
	ctx, unlock := hostfs.Lock(ctx, a.Edits(env)...)
	defer unlock()
	values, err := a.List()
	if a.Add && err == nil {
		var old []string
		old, err = a.config.Values(ctx, a.Key)
		values = append(old, values...)
	}
	if err != nil {
		return nil, err
	}
	return values, a.Set(ctx, a.Key, values)
}

type unsetArgs struct {
	searchArgs
	All bool `arg:"all,keyword"` // Allow more than one value to be removed.
}

// configUnset removes a key, or some of its values.
func configUnset(ctx context.Context, env *module.Env, a unsetArgs) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, a.Edits(env)...)
	defer unlock()
	printed, err := a.ask(ctx, "--get-all", given(a.Key, a.ValuePattern)...)
	switch count := len(records(printed)); {
	case err != nil:
		return false, err
	case count == 0:
		return false, fmt.Errorf("%s has no such value", a.Key)
	case count > 1 && !a.All:
		return false, fmt.Errorf(`%s has several values: set "all" to remove them`, a.Key)
	}
	return true, a.Unset(ctx, a.Key, a.ValuePattern)
}
