package aliases

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("aliases.list_aliases", module.ReadsHost, struct{}{}, listAliases)
	module.Register("aliases.get_target", module.ReadsHost, aliasArgs{}, getTarget)
	module.Register("aliases.has_target", module.ReadsHost, targetArgs{}, hasTarget)
	module.Register("aliases.set_target", module.ChangesHost, targetArgs{}, setTarget)
	module.Register("aliases.rm_alias", module.ChangesHost, aliasArgs{}, removeAlias)
}

// listAliases returns the target of every mail alias.
func listAliases(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	text, err := hostfs.ReadIfAny(file(env))
	targets := new(data.Map)
	for _, e := range parse(text) {
		if e.alias != "" {
			targets.Set(e.alias, e.target)
		}
	}
	return targets, err
}

type aliasArgs struct {
	Alias string `arg:"alias,required"` // The alias.
}

func (a aliasArgs) set(ctx context.Context, env *module.Env, targets ...string) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, file(env))
	defer unlock()
	p, err := plan(env, a.Alias, targets)
	if err != nil {
		return false, err
	}
	return true, p.Do(ctx)
}

// getTarget returns where an alias's mail goes, or "".
func getTarget(ctx context.Context, env *module.Env, a aliasArgs) (string, error) {
	targets, err := listAliases(ctx, env, struct{}{})
	return targets.Text(a.Alias), err
}

// removeAlias removes a mail alias.
func removeAlias(ctx context.Context, env *module.Env, a aliasArgs) (bool, error) {
	return a.set(ctx, env)
}

type targetArgs struct {
	aliasArgs
	Targets []string `arg:"target,required"` // Where its mail goes: one address, or several.
}

// hasTarget reports whether an alias has exactly that target.
func hasTarget(ctx context.Context, env *module.Env, a targetArgs) (bool, error) {
	target, err := getTarget(ctx, env, a.aliasArgs)
	return target != "" && target == join(a.Targets), err
}

// setTarget adds or changes a mail alias.
func setTarget(ctx context.Context, env *module.Env, a targetArgs) (bool, error) {
	if err := check(a.Alias, a.Targets); err != nil {
		return false, err
	}
	return a.set(ctx, env, a.Targets...)
}
