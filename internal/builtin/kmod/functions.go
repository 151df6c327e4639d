package kmod

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("kmod.available", module.ReadsHost, struct{}{}, available)
	module.Register("kmod.check_available", module.ReadsHost, moduleArgs{}, checkAvailable)
	module.Register("kmod.is_loaded", module.ReadsHost, moduleArgs{}, isLoaded, module.Harmless)
	module.Register("kmod.mod_list", module.ReadsHost, listArgs{}, list)
	module.Register("kmod.load", module.ChangesHost, loadArgs{}, load)
	module.Register("kmod.remove", module.ChangesHost, removeArgs{Comment: true}, remove)
}

// available returns the modules that the running kernel has or could load.
func available(_ context.Context, env *module.Env, _ struct{}) ([]string, error) {
	builtin, errBuiltin := indexed(env, "modules.builtin")
	loadable, err := indexed(env, "modules.dep")
	return slices.Sorted(slices.Values(append(builtin, loadable...))), errors.Join(err, errBuiltin)
}

type moduleArgs struct {
	Mod Name `arg:"mod,required"` // The module.
}

// checkAvailable reports whether the running kernel has or could load a module.
func checkAvailable(ctx context.Context, env *module.Env, a moduleArgs) (bool, error) {
	names, err := available(ctx, env, struct{}{})
	return a.Mod.among(names), err
}

// isLoaded reports whether a module is loaded.
func isLoaded(_ context.Context, env *module.Env, a moduleArgs) (bool, error) {
	names, err := loaded(env)
	return a.Mod.among(names), err
}

type listArgs struct {
	OnlyPersist bool `arg:"only_persist"` // List those that are to be loaded at boot instead.
}

// list returns the loaded modules.
func list(_ context.Context, env *module.Env, a listArgs) ([]string, error) {
	path := env.SystemPath("/proc/modules")
	if a.OnlyPersist {
		path = bootList(env)
	}
	text, err := hostfs.ReadIfAny(path)
	return slices.Sorted(slices.Values(firstWords(text))), err
}

type loadArgs struct {
	moduleArgs
	Persist bool `arg:"persist"` // Do the same at every boot.
}

// load loads a module, and returns all that came with it.
func load(ctx context.Context, env *module.Env, a loadArgs) ([]data.Value, error) {
	return Change{Names: []Name{a.Mod}, Load: true, Persist: a.Persist}.do(ctx, env)
}

type removeArgs struct {
	loadArgs
	Comment bool `arg:"comment"` // Keep its line in the list for boot, as a comment.
}

// remove unloads a module, and returns all that went.
func remove(ctx context.Context, env *module.Env, a removeArgs) ([]data.Value, error) {
	return Change{Names: []Name{a.Mod}, Persist: a.Persist, Comment: a.Comment}.do(ctx, env)
}
