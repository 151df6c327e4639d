// Package pillar holds the pillar.* functions, which read the host's compiled pillar.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
)

func init() {
	module.Register("pillar.get", module.Pure, getArgs{Delimiter: ":"}, get, module.OtherPillar, module.UserData)
	module.Register("pillar.fetch", module.Pure, getArgs{Delimiter: ":"}, get, module.OtherPillar, module.UserData)
	module.Register("pillar.items", module.Pure, itemsArgs{}, Items, module.OtherPillar, module.UserData)
	module.Register("pillar.data", module.Pure, itemsArgs{}, Items, module.OtherPillar, module.UserData)
	module.Register("pillar.ls", module.Pure, itemsArgs{}, list, module.OtherPillar, module.UserData)
	module.Register("pillar.obfuscate", module.Pure, itemsArgs{}, Obfuscate, module.OtherPillar, module.UserData)
	module.Register("pillar.item", module.Pure, itemArgs{Delimiter: ":"}, Item, module.OtherPillar, module.UserData)
	module.Register("pillar.raw", module.Pure, rawArgs{}, raw, module.OtherPillar, module.UserData)
	module.Register("pillar.keys", module.Pure, keysArgs{Delimiter: ":"}, keys, module.OtherPillar, module.UserData)
	module.Register("pillar.filter_by", module.Pure, filterArgs{Choice: nested.Choice{Default: "default"}}, filterBy, module.OtherPillar, module.UserData)
}

// from picks the pillar to read.
type from struct {
	Pillarenv string `arg:"pillarenv"` // Read the pillar of this environment.
	Saltenv   string `arg:"saltenv"`   // Stands for pillarenv if pillarenv_from_saltenv is set.
}

// pillar returns the host's pillar, or has the controller compile that of another environment.
func (f from) pillar(ctx context.Context, env *module.Env) (*data.Map, error) {
	wanted := f.Pillarenv
	if data.Truth(env.Opts.Get("pillarenv_from_saltenv")) {
		wanted = cmp.Or(wanted, f.Saltenv)
	}
	if wanted == "" || wanted == env.Pillarenv {
		return env.Pillar, nil
	}
	if env.Controller == nil {
		return nil, fmt.Errorf("the pillar of environment %q cannot be compiled from here", wanted)
	}
	compiled, err := env.Controller(ctx, "pillar.items", arg.List{Keywords: data.NewMap("pillarenv", wanted)})
	if err != nil {
		return nil, err
	}
	var pillar *data.Map
	err = arg.Decode(&pillar, compiled)
	return pillar, err
}

// getArgs are the arguments of pillar.get.
type getArgs struct {
	Key        data.Value          `arg:"key,required" complete:"pillar key"` // A path such as a:b:0.
	Default    arg.Opt[data.Value] `arg:"default"`                            // What to return if the key is missing; '' by default.
	Merge      bool                `arg:"merge"`                              // Merge the value over the default, a map or list.
	MergeLists arg.Opt[bool]       `arg:"merge_nested_lists"`                 // Join lists in that merge; pillar_merge_lists by default.
	Delimiter  string              `arg:"delimiter"`                          // What separates the keys of the path.
	from
}

// get returns the pillar value at a path.
func get(ctx context.Context, env *module.Env, a getArgs) (data.Value, error) {
	pillar, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	value, found := lookup(pillar, a.Key, a.Delimiter)
	switch {
	case !found && !a.Default.Set && data.Truth(env.Opts.Get("pillar_raise_on_missing")):
		if standIn, sealed := placeholder.AtPath(pillar, strings.Split(data.Str(a.Key), a.Delimiter)); sealed {
			return standIn, nil
		}
		return nil, missing(a.Key)
	case !found && a.Merge:
		return data.Clone(a.Default.Or("")), nil
	case !found:
		return a.Default.Or(""), nil
	case a.Merge:
		return mergeOver(a.Default.Value, value, a.MergeLists.Or(data.Truth(env.Opts.Get("pillar_merge_lists")))), nil
	}
	return value, nil
}

func mergeOver(fallback, value data.Value, joinLists bool) data.Value {
	switch upper := value.(type) {
	case *data.Map:
		if lower, ok := fallback.(*data.Map); ok {
			return nested.Update(data.Clone(lower), upper, joinLists)
		}
	case *data.List:
		if lower, ok := fallback.(*data.List); ok {
			return nested.Join(lower, upper)
		}
	}
	return value
}

// lookup follows a path, which may also be given as a list of steps.
func lookup(pillar data.Value, key data.Value, delimiter string) (data.Value, bool) {
	steps, ok := data.Items(key)
	if !ok {
		return nested.Get(pillar, data.Str(key), delimiter)
	}
	for _, step := range steps {
		if pillar, ok = nested.Step(pillar, data.Str(step)); !ok {
			return nil, false
		}
	}
	return pillar, true
}

func missing(key data.Value) error { return fmt.Errorf("the pillar has no key %s", data.Repr(key)) }

// itemsArgs are the arguments of pillar.items, pillar.ls and pillar.obfuscate.
type itemsArgs struct {
	Keys     []data.Value `arg:"args,rest"`      // Paths to return, in place of the whole pillar.
	Override *data.Map    `arg:"pillar,keyword"` // Values to merge over the pillar.
	from
	_ struct{} `unsupported:"pillar_enc"`
}

// Items returns the whole pillar, or the values at some paths.
func Items(ctx context.Context, env *module.Env, a itemsArgs) (*data.Map, error) {
	if len(a.Keys) > 0 {
		return Item(ctx, env, itemArgs{Keys: a.Keys, Delimiter: ":", from: a.from})
	}
	pillar, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	strategy, err := nested.ParseStrategy(env.Opts.Text("pillar_source_merging_strategy"), env.Opts.Text("renderer"))
	if err != nil {
		return nil, err
	}
	return data.Clone(nested.Merge(pillar, a.Override, strategy, data.Truth(env.Opts.Get("pillar_merge_lists")))), nil
}

// list returns the pillar's top-level keys.
func list(ctx context.Context, env *module.Env, a itemsArgs) ([]data.Value, error) {
	pillar, err := Items(ctx, env, a)
	return pillar.Keys(), err
}

// Obfuscate returns the pillar with each value replaced by the name of its type.
func Obfuscate(ctx context.Context, env *module.Env, a itemsArgs) (data.Value, error) {
	pillar, err := Items(ctx, env, a)
	return obfuscate(pillar), err
}

func obfuscate(v data.Value) data.Value {
	switch t := v.(type) {
	case *data.Map:
		hidden := new(data.Map)
		for key, value := range t.All() {
			hidden.Set(key, obfuscate(value))
		}
		return hidden
	case *data.List, data.Tuple:
		items, _ := data.Items(v)
		hidden := new(data.List)
		for _, item := range items {
			hidden.Append(obfuscate(item))
		}
		return hidden
	case nil:
		return "<NoneType>"
	case bool:
		return "<bool>"
	case float64:
		return "<float>"
	case string:
		return "<str>"
	case data.Bytes:
		return "<bytes>"
	}
	return "<int>"
}

// itemArgs are the arguments of pillar.item.
type itemArgs struct {
	Keys      []data.Value        `arg:"args,rest" complete:"pillar key"` // The paths.
	Default   arg.Opt[data.Value] `arg:"default,keyword"`                 // What stands for a missing key; '' by default.
	Delimiter string              `arg:"delimiter,keyword"`               // What separates the keys of a path.
	from
}

// Item returns a map from each path to its pillar value.
func Item(ctx context.Context, env *module.Env, a itemArgs) (*data.Map, error) {
	pillar, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	items := new(data.Map)
	for _, key := range a.Keys {
		value, found := lookup(pillar, key, a.Delimiter)
		if !found {
			value = a.Default.Or("")
		}
		items.Set(key, value)
	}
	return items, nil
}

// rawArgs are the arguments of pillar.raw.
type rawArgs struct {
	Key data.Value `arg:"key" complete:"pillar key"` // One top-level key to return.
}

// raw returns the pillar as the run holds it.
func raw(_ context.Context, env *module.Env, a rawArgs) (data.Value, error) {
	if !data.Truth(a.Key) {
		return env.Pillar.Copy(), nil
	}
	if value, ok := env.Pillar.Lookup(a.Key); ok {
		return value, nil
	}
	return new(data.Map), nil
}

// keysArgs are the arguments of pillar.keys.
type keysArgs struct {
	Key       data.Value `arg:"key,required" complete:"pillar key"` // The path of a map.
	Delimiter string     `arg:"delimiter"`                          // What separates the keys of the path.
}

// keys returns the keys of the map at a path.
func keys(_ context.Context, env *module.Env, a keysArgs) ([]data.Value, error) {
	value, found := lookup(env.Pillar, a.Key, a.Delimiter)
	if !found {
		return nil, missing(a.Key)
	}
	m, ok := value.(*data.Map)
	if !ok {
		return nil, fmt.Errorf("the pillar key %s holds %s, not a map", data.Repr(a.Key), data.TypeName(value))
	}
	return m.Keys(), nil
}

// filterArgs are the arguments of pillar.filter_by.
type filterArgs struct {
	Table *data.Map `arg:"lookup_dict,required"` // Values by glob.
	Path  string    `arg:"pillar,required"`      // The pillar key whose value picks one.
	nested.Choice
}

// filterBy picks the entry of a table whose key matches a pillar value.
func filterBy(_ context.Context, env *module.Env, a filterArgs) (data.Value, error) {
	return nested.FilterBy(a.Table, env.Pillar, a.Path, a.Choice)
}
