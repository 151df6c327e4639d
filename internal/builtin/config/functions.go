// Package config is the config.* functions, which look a key up in options, grains and pillar.
package config

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/sdb"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("config.get", module.Pure, getArgs{Default: "", Delimiter: ":"}, get, module.UserData)
	module.Register("config.option", module.Pure, optionArgs{}, option, module.UserData)
	module.Register("config.items", module.Pure, struct{}{}, items, module.UserData)
	module.Register("config.manage_mode", module.Pure, modeArgs{}, manageMode, module.UserData)
}

type getArgs struct {
	Key        string     `arg:"key,required" complete:"pillar key"` // The path of the key, such as app:port.
	Default    data.Value `arg:"default"`                            // What to return if no source has it.
	Delimiter  string     `arg:"delimiter"`                          // What separates the steps of the path.
	Merge      string     `arg:"merge"`                              // recurse or overwrite: merge all sources, in place of taking the first.
	OmitOpts   bool       `arg:"omit_opts"`                          // Skip the options.
	OmitPillar bool       `arg:"omit_pillar"`                        // Skip the pillar.
	OmitMaster bool       `arg:"omit_master"`                        // Skip the pillar's master key.
	OmitGrains bool       `arg:"omit_grains"`                        // Skip the grains.
}

// get returns a key from the first of the options, the grains, the pillar and the pillar's master key that has it.
// An sdb:// address is looked up.
func get(ctx context.Context, env *module.Env, a getArgs) (data.Value, error) {
	candidates := sources(env, a.OmitOpts, a.OmitGrains, a.OmitPillar, a.OmitMaster)
	if a.Merge != "" {
		// Salt's merge takes no notice of the omit_ arguments.
		candidates = []*data.Map{merged(sources(env, false, false, false, false), a)}
	}
	for _, source := range candidates {
		value, ok := nested.Get(source, a.Key, a.Delimiter)
		if sdb.IsURI(value) {
			if claimed, _ := nested.Get(env.Grains, a.Key, a.Delimiter); data.Equal(claimed, value) && (source == env.Grains || a.Merge != "") {
				return nil, fmt.Errorf("the grain %s is an sdb:// address, which is not looked up: a host could name any secret", a.Key)
			}
			return env.Call(ctx, "sdb.get", arg.Of(value))
		}
		if ok {
			return value, nil
		}
	}
	return a.Default, nil
}

// merged merges only the top-level key that is asked for, which leaves lazy grains unread.
func merged(sources []*data.Map, a getArgs) *data.Map {
	strategy := nested.Recurse
	if a.Merge == "overwrite" {
		strategy = nested.Overwrite
	}
	top, _, _ := strings.Cut(a.Key, a.Delimiter)
	all := new(data.Map)
	for _, source := range slices.Backward(sources) {
		if value, ok := nested.Step(source, top); ok {
			all = nested.Merge(all, data.NewMap(top, data.Clone(value)), strategy, false)
		}
	}
	return all
}

func sources(env *module.Env, omitted ...bool) []*data.Map {
	var kept []*data.Map
	for i, source := range []*data.Map{env.Opts, env.Grains, env.Pillar, env.Pillar.Map("master")} {
		if !omitted[i] {
			kept = append(kept, source)
		}
	}
	return kept
}

type optionArgs struct {
	Key        string     `arg:"value,required"` // The key, which is not a path.
	Default    data.Value `arg:"default"`        // What to return if no source has it.
	OmitOpts   bool       `arg:"omit_opts"`      // Skip the options.
	OmitGrains bool       `arg:"omit_grains"`    // Skip the grains.
	OmitPillar bool       `arg:"omit_pillar"`    // Skip the pillar.
	OmitMaster bool       `arg:"omit_master"`    // Skip the pillar's master key.
	OmitAll    bool       `arg:"omit_all"`       // Skip them all.
	Wildcard   bool       `arg:"wildcard"`       // Take the key as a glob, and return a map.
}

// option returns a top-level key from the same sources as config.get.
func option(_ context.Context, env *module.Env, a optionArgs) (data.Value, error) {
	matches := new(data.Map)
	for _, source := range sources(env, a.OmitOpts || a.OmitAll, a.OmitGrains || a.OmitAll, a.OmitPillar || a.OmitAll, a.OmitMaster || a.OmitAll) {
		if !a.Wildcard {
			if value, ok := source.Lookup(a.Key); ok {
				return value, nil
			}
			continue
		}
		for _, key := range source.Keys() {
			if glob.Match(a.Key, data.Str(key)) && !matches.Has(key) {
				matches.Set(key, source.Get(key))
			}
		}
	}
	switch {
	case matches.Len() == 0 && a.Default != nil:
		return a.Default, nil
	case a.Wildcard:
		return matches, nil
	}
	return "", nil
}

// items returns the options, less the master's own and the pillar.
func items(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	opts := env.Opts.Copy()
	opts.Delete("__master_opts__")
	opts.Delete("pillar")
	return opts, nil
}

type modeArgs struct {
	Mode arg.Mode `arg:"mode"` // A file mode, as a number or as text.
}

// manageMode returns a file mode as four octal digits.
func manageMode(_ context.Context, _ *module.Env, a modeArgs) (data.Value, error) {
	if !a.Mode.Set {
		return nil, nil
	}
	return a.Mode.String(), nil
}

// Text returns a setting from the sources of config.option, or the fallback.
func Text(env *module.Env, key, fallback string) string {
	for _, source := range sources(env, false, false, false, false) {
		if text := source.Text(key); text != "" {
			return text
		}
	}
	return fallback
}
