package statetop

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// customModule loads a Python top module. It reads its settings from __opts__.
func customModule(name string) func(*site.Site, data.Value) (askFunc, error) {
	return func(s *site.Site, _ data.Value) (askFunc, error) {
		runner, err := external.RunnerOf(s.Config.Opts)
		missing := s.Plugins.Missing(plugin.Tops, name+".top", slices.Sorted(maps.Keys(builtins)))
		return func(ctx context.Context, env *module.Env) (answer, error) {
			if missing != nil && len(s.Plugins.Sources(plugin.Tops)) > 0 {
				return nil, notYetWritten{missing}
			}
			if missing != nil {
				return nil, missing
			}
			// A top module runs on the controller, and so do the functions that it calls.
			local := *env
			local.Host = nil
			returned, err := runner.Python(ctx, &local, plugin.Tops, name+".top", arg.List{})
			if err != nil {
				return nil, err
			}
			return readAnswer(returned)
		}, err
	}
}

// notYetWritten is a module that is missing from a tree that has others of its own.
type notYetWritten struct{ error }

func readAnswer(returned data.Value) (answer, error) {
	envs, ok := returned.(*data.Map)
	if !ok {
		return nil, fmt.Errorf("it returned %s, not a map of saltenvs", data.TypeName(returned))
	}
	var a answer
	for saltenv, value := range envs.All() {
		part := envAnswer{saltenv: data.Str(saltenv)}
		if err := arg.Decode(&part.states, value); err != nil {
			return nil, fmt.Errorf("its answer for %s %w", part.saltenv, err)
		}
		a = append(a, part)
	}
	return a, nil
}
