package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("git.config_set", ConfigSet{})
	state.Register("git.config_unset", ConfigUnset{})
}

// ConfigSet sets a key in the configuration of a repository or a user.
type ConfigSet struct {
	Name string `arg:"name,required"` // The key, such as user.email.
	Values
	config
}

// Validate implements [state.Validator].
func (s ConfigSet) Validate() error {
	_, err := s.List()
	if !strings.Contains(strings.Trim(s.Name, "."), ".") {
		err = errors.Join(err, fmt.Errorf("the key %q must have a section, as user.email does", s.Name))
	}
	return errors.Join(err, s.config.Validate())
}

// Plan implements [state.State].
func (s ConfigSet) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	have, err := s.config.Values(ctx, s.Name)
	if err != nil {
		return state.PendingIf(env.EarlierPending, err)
	}
	want, err := s.List()
	p := new(state.Plan)
	if !slices.Equal(have, want) {
		report := data.NewMap("old", nil, "new", want)
		if len(have) > 0 {
			report.Set("old", have)
		}
		p.Add("set "+s.Name, func(ctx context.Context) error { return s.Set(ctx, s.Name, want) }).Reports(s.Name, report)
	}
	return p, err
}

// ConfigUnset removes keys from the configuration of a repository or a user.
type ConfigUnset struct {
	Name         string `arg:"name,required"` // A regular expression for the whole key.
	ValuePattern string `arg:"value_regex"`   // Remove only the values that match this.
	config
	All bool `arg:"all,keyword"` // Allow more than one value of a key to be removed.
}

// Plan implements [state.State].
func (s ConfigUnset) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	found, err := s.Search(ctx, "^"+strings.TrimRight(strings.TrimLeft(s.Name, "^"), "$")+"$", s.ValuePattern)
	if err != nil {
		return state.PendingIf(env.EarlierPending, err)
	}
	p := new(state.Plan)
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if len(found[key]) > 1 && !s.All {
			return nil, fmt.Errorf(`%s has several such values: set "all" to remove them`, key)
		}
		p.Add("unset "+key, func(ctx context.Context) error { return s.Unset(ctx, key, s.ValuePattern) }).Reports(key, found[key])
	}
	return p, nil
}
