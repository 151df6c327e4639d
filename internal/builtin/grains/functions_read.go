package grains

import (
	"context"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("grains.get", module.Pure, getArgs{Default: "", Delimiter: ":"}, get, module.NoPillar, module.UserData)
	module.Register("grains.fetch", module.Pure, getArgs{Default: "", Delimiter: ":"}, get, module.NoPillar, module.UserData)
	module.Register("grains.has_value", module.Pure, keyArgs{}, hasValue, module.NoPillar, module.UserData)
	module.Register("grains.equals", module.Pure, equalsArgs{}, equals, module.NoPillar, module.UserData)
	module.Register("grains.item", module.Pure, itemArgs{Default: "", Delimiter: ":"}, item, module.NoPillar, module.UserData)
	module.Register("grains.items", module.Pure, itemsArgs{}, items, module.NoPillar, module.UserData)
	module.Register("grains.ls", module.Pure, struct{}{}, names, module.NoPillar, module.UserData)
	module.Register("grains.filter_by", module.Pure, filterArgs{Grain: "os_family", Choice: nested.Choice{Default: "default"}}, filterBy, module.NoPillar, module.UserData)
}

type keyArgs struct {
	Key string `arg:"key,required"` // The path of a grain, such as site:rack.
}

type getArgs struct {
	keyArgs
	Default   data.Value `arg:"default"`   // What to return if there is no such grain.
	Delimiter string     `arg:"delimiter"` // What separates the steps of the path.
	_         struct{}   `inert:"ordered"`
}

// get returns one grain.
func get(_ context.Context, env *module.Env, a getArgs) (data.Value, error) {
	if value, ok := nested.Get(env.Grains, a.Key, a.Delimiter); ok {
		return value, nil
	}
	return a.Default, nil
}

// hasValue reports whether a grain exists.
func hasValue(_ context.Context, env *module.Env, a keyArgs) (bool, error) {
	_, ok := nested.Get(env.Grains, a.Key, ":")
	return ok, nil
}

type equalsArgs struct {
	keyArgs
	Value data.Value `arg:"value,required"` // The value to compare with, as text.
}

// equals reports whether a grain has a value.
func equals(ctx context.Context, env *module.Env, a equalsArgs) (bool, error) {
	value, err := get(ctx, env, getArgs{keyArgs: a.keyArgs, Default: "", Delimiter: ":"})
	return data.Str(value) == data.Str(a.Value), err
}

type itemsArgs struct {
	_ struct{} `unsupported:"sanitize"`
}

// items returns all grains.
func items(_ context.Context, env *module.Env, _ itemsArgs) (*data.Map, error) {
	return env.Grains.Copy(), nil
}

type itemArgs struct {
	Keys      []string   `arg:"keys,rest"` // The paths of the grains.
	Default   data.Value `arg:"default"`   // What to give for one that does not exist.
	Delimiter string     `arg:"delimiter"` // What separates the steps of a path.
	_         struct{}   `unsupported:"sanitize"`
}

// item returns the named grains.
func item(_ context.Context, env *module.Env, a itemArgs) (*data.Map, error) {
	found := new(data.Map)
	for _, key := range a.Keys {
		// Over SSH, Salt leaves out a grain that does not exist.
		if value, ok := nested.Get(env.Grains, key, a.Delimiter); ok {
			found.Set(key, value)
		} else if !env.Opts.Has("__master_opts__") || a.Default != "" {
			found.Set(key, a.Default)
		}
	}
	return found, nil
}

// names returns the names of all grains, sorted.
func names(_ context.Context, env *module.Env, _ struct{}) ([]string, error) {
	var all []string
	for _, key := range env.Grains.Keys() {
		all = append(all, data.Str(key))
	}
	slices.Sort(all)
	return all, nil
}

type filterArgs struct {
	Table *data.Map `arg:"lookup_dict,required"` // Entries keyed by a value of the grain, or a glob.
	Grain string    `arg:"grain"`                // The path of the grain to pick by.
	nested.Choice
}

// filterBy picks an entry of a table by a grain.
func filterBy(_ context.Context, env *module.Env, a filterArgs) (data.Value, error) {
	return nested.FilterBy(a.Table, env.Grains, a.Grain, a.Choice)
}
