package grains

import (
	"context"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	path := pathArgs{Delimiter: ":"}
	module.Register("grains.setval", module.ChangesHost, setvalArgs{}, setval, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.setvals", module.ChangesHost, setvalsArgs{}, setvals, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.set", module.ChangesHost, setArgs{Value: "", pathArgs: path}, set, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.delval", module.ChangesHost, delvalArgs{}, delval, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.delkey", module.ChangesHost, delkeyArgs{}, delkey, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.append", module.ChangesHost, appendArgs{pathArgs: path}, appendValue, module.NoPillar, module.UserData, module.SetsGrains)
	module.Register("grains.remove", module.ChangesHost, removeArgs{pathArgs: path}, removeValue, module.NoPillar, module.UserData, module.SetsGrains)
}

// pathArgs is how the path of a nested grain is written.
type pathArgs struct {
	Delimiter string `arg:"delimiter"` // What separates the steps of the path.
}

type setvalsArgs struct {
	Grains      *data.Map `arg:"grains,required"` // Top-level grains and their values.
	Destructive bool      `arg:"destructive"`     // Remove those whose value is null.
	_           struct{}  `inert:"refresh_pillar"`
}

// setvals saves several top-level grains on the host.
func setvals(ctx context.Context, env *module.Env, a setvalsArgs) (*data.Map, error) {
	unlock, err := Lock(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var edits []Edit
	for key, value := range a.Grains.All() {
		edits = append(edits, Edit{Key: data.Str(key), Value: value, Delete: a.Destructive && value == nil})
	}
	return a.Grains, Save(ctx, env, edits...)
}

type setvalArgs struct {
	Key         string     `arg:"key,required"` // A top-level grain.
	Value       data.Value `arg:"val,required"` // Its value.
	Destructive bool       `arg:"destructive"`  // Remove it if the value is null.
	_           struct{}   `inert:"refresh_pillar"`
}

// setval saves one top-level grain on the host.
func setval(ctx context.Context, env *module.Env, a setvalArgs) (*data.Map, error) {
	return setvals(ctx, env, setvalsArgs{Grains: data.NewMap(a.Key, a.Value), Destructive: a.Destructive})
}

type setArgs struct {
	keyArgs
	Value       data.Value `arg:"val"`         // Its value.
	Force       bool       `arg:"force"`       // Replace a map or list too.
	Destructive bool       `arg:"destructive"` // Remove it if the value is null.
	pathArgs
}

// set saves a grain, which may be nested, on the host.
func set(ctx context.Context, env *module.Env, a setArgs) (*data.Map, error) {
	unlock, err := Lock(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	remove := a.Destructive && a.Value == nil
	if old, ok := nested.Get(env.Grains, a.Key, a.Delimiter); ok && !remove && data.Equal(old, a.Value) {
		return data.NewMap("comment", "Already set", "changes", new(data.Map), "result", true), nil
	}
	edit, err := assign(env, a.Key, a.Delimiter, a.Value, a.Force)
	if remove {
		edit, err = unset(env, a.Key, a.Delimiter, false, a.Force)
	}
	if err != nil {
		return nil, err
	}
	return data.NewMap("comment", "", "changes", data.NewMap(edit.Key, edit.Value), "result", true), Save(ctx, env, edit)
}

type delkeyArgs struct {
	keyArgs
	Force bool `arg:"force"` // Remove a map or list too.
}

// delkey removes a saved grain.
func delkey(ctx context.Context, env *module.Env, a delkeyArgs) (*data.Map, error) {
	return delval(ctx, env, delvalArgs{keyArgs: a.keyArgs, Destructive: true, Force: a.Force})
}

type delvalArgs struct {
	keyArgs
	Destructive bool `arg:"destructive"` // Remove the key as well.
	Force       bool `arg:"force"`       // Clear a map or list too.
}

// delval makes a saved grain null.
func delval(ctx context.Context, env *module.Env, a delvalArgs) (*data.Map, error) {
	return set(ctx, env, setArgs{keyArgs: a.keyArgs, Force: a.Force, Destructive: a.Destructive, pathArgs: pathArgs{Delimiter: ":"}})
}

type appendArgs struct {
	keyArgs
	Value   data.Value `arg:"val,required"` // An item, or a list of items.
	Convert bool       `arg:"convert"`      // Make a list of a plain value first.
	pathArgs
}

// appendValue adds to a list grain on the host.
func appendValue(ctx context.Context, env *module.Env, a appendArgs) (*data.Map, error) {
	unlock, err := Lock(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	list, err := listAt(env, a.Key, a.Delimiter, a.Convert)
	if err != nil {
		return nil, err
	}
	return saveList(ctx, env, a.Key, a.Delimiter, nested.Join(list, asList(a.Value)))
}

type removeArgs struct {
	keyArgs
	Value data.Value `arg:"val,required"` // The item to remove.
	pathArgs
}

// removeValue takes an item out of a list grain on the host.
func removeValue(ctx context.Context, env *module.Env, a removeArgs) (*data.Map, error) {
	unlock, err := Lock(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	list, err := listAt(env, a.Key, a.Delimiter, false)
	if err != nil {
		return nil, err
	}
	list.Items = slices.DeleteFunc(list.Items, func(item data.Value) bool { return data.Equal(item, a.Value) })
	return saveList(ctx, env, a.Key, a.Delimiter, list)
}

func saveList(ctx context.Context, env *module.Env, path, delimiter string, list *data.List) (*data.Map, error) {
	edit, err := assign(env, path, delimiter, list, true)
	if err != nil {
		return nil, err
	}
	return data.NewMap(edit.Key, edit.Value), Save(ctx, env, edit)
}

// asList returns a list as it is, and anything else as a list of itself.
func asList(value data.Value) *data.List {
	if list, ok := value.(*data.List); ok {
		return list
	}
	return data.NewList(value)
}
