// Package defaults is the defaults.* functions, which formulas use to layer their settings.
package defaults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("defaults.get", module.Pure, getArgs{Default: ""}, get)
	module.Register("defaults.merge", module.Pure, mergeArgs{how: how{InPlace: true, NullIsEmpty: true}}, merge)
	module.Register("defaults.update", module.Pure, updateArgs{how: how{JoinLists: true, InPlace: true, NullIsEmpty: true}}, update)
	module.Register("defaults.deepcopy", module.Pure, copyArgs{}, deepCopy)
}

// getArgs are the arguments of defaults.get.
type getArgs struct {
	Key     string     `arg:"key,required"` // The formula's folder, then a colon and the path of a setting.
	Default data.Value `arg:"default"`      // What to return if there is no such setting.
}

// get returns a setting from a formula's defaults.yaml or defaults.json in the base environment.
func get(ctx context.Context, env *module.Env, a getArgs) (data.Value, error) {
	formula, path, _ := strings.Cut(a.Key, ":")
	settings, err := load(ctx, env.Files, formula)
	if err != nil || path == "" {
		return settings, err
	}
	if value, ok := nested.Get(settings, path, ":"); ok {
		return value, nil
	}
	return a.Default, nil
}

func load(ctx context.Context, files fileserver.Files, formula string) (data.Value, error) {
	for _, format := range []string{"yaml", "json"} {
		ref := fileserver.Ref{Saltenv: "base", Path: formula + "/defaults." + format}
		text, err := fileserver.ReadText(ctx, files, ref)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case format == "json":
			return jsonio.Load(ref.Path, text)
		}
		settings, err := yamlio.Load(ref.Path, text, yamlio.Salt)
		if yamlio.Unorder(settings); !data.Truth(settings) {
			settings = new(data.Map)
		}
		return settings, err
	}
	return nil, nil
}

// how is the options that defaults.merge and defaults.update share.
type how struct {
	JoinLists   bool `arg:"merge_lists"`  // Join lists instead of replacing them.
	InPlace     bool `arg:"in_place"`     // Change dest itself, not a copy.
	NullIsEmpty bool `arg:"convert_none"` // Take null as an empty map.
}

// prepare returns the map to change, and the other one.
func (h how) prepare(dest, other *data.Map) (*data.Map, *data.Map, error) {
	switch {
	case dest == nil && h.InPlace:
		return nil, nil, errors.New("dest is null, so it cannot be changed in place")
	case (dest == nil || other == nil) && !h.NullIsEmpty:
		return nil, nil, errors.New("it can merge only maps, and one of them is null")
	case !h.InPlace:
		dest = data.Clone(dest)
	}
	return dest, cmp.Or(other, new(data.Map)), nil
}

// mergeArgs are the arguments of defaults.merge.
type mergeArgs struct {
	Dest   *data.Map `arg:"dest"` // The map to merge into.
	Source *data.Map `arg:"src"`  // The map whose values win.
	how
}

// merge merges one map into another, key by key, and returns the result.
func merge(_ context.Context, _ *module.Env, a mergeArgs) (*data.Map, error) {
	dest, source, err := a.prepare(a.Dest, a.Source)
	if err != nil {
		return nil, err
	}
	return nested.Update(dest, source, a.JoinLists), nil
}

// updateArgs are the arguments of defaults.update.
type updateArgs struct {
	Dest     *data.Map `arg:"dest"`     // A map of maps.
	Defaults *data.Map `arg:"defaults"` // What to lay under each of them.
	how
}

// update gives each map in dest the defaults that it lacks, and returns the result.
func update(_ context.Context, _ *module.Env, a updateArgs) (*data.Map, error) {
	nodes, defaults, err := a.prepare(a.Dest, a.Defaults)
	if err != nil {
		return nil, err
	}
	for name, node := range nodes.All() {
		if nodes.Map(name) == nil && (node != nil || !a.NullIsEmpty) {
			return nil, fmt.Errorf("%s must be a map, not %s", data.Repr(name), data.TypeName(node))
		}
		nodes.Set(name, nested.Update(data.Clone(defaults), nodes.Map(name), a.JoinLists))
	}
	return nodes, nil
}

// copyArgs are the arguments of defaults.deepcopy.
type copyArgs struct {
	Source data.Value `arg:"source,required"` // The value to copy.
}

// deepCopy returns a copy of a value that shares nothing with it.
func deepCopy(_ context.Context, _ *module.Env, a copyArgs) (data.Value, error) {
	return data.Clone(a.Source), nil
}
