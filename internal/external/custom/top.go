package custom

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// Top is a Python top module. It reads its settings from __opts__.
type Top struct {
	commands external.Commands
	name     string
	missing  error
}

// NotYetWritten is the error of a top module that is missing from a tree that has others of its own.
type NotYetWritten struct{ error }

// NewTop returns the module of that name. If the tree has none, every host fails, with a hint from builtins.
func NewTop(s *site.Site, name string, builtins []string) (*Top, error) {
	commands, err := external.CommandsOf(s.Config.Opts)
	missing := s.Plugins.Missing(plugin.Tops, name+".top", builtins)
	if missing != nil && len(s.Plugins.Sources(plugin.Tops)) > 0 {
		missing = NotYetWritten{missing}
	}
	return &Top{commands, name, missing}, err
}

// TopFor implements [external.Top].
func (t *Top) TopFor(ctx context.Context, env *module.Env) ([]external.States, error) {
	if t.missing != nil {
		return nil, t.missing
	}
	// A top module runs on the controller, and so do the functions that it calls.
	local := *env
	local.Host = nil
	returned, err := t.commands.Python(ctx, &local, plugin.Tops, t.name+".top", arg.List{})
	if err != nil {
		return nil, err
	}
	envs, ok := returned.(*data.Map)
	if !ok {
		return nil, fmt.Errorf("it returned %s, not a map of saltenvs", data.TypeName(returned))
	}
	var answer []external.States
	for saltenv, value := range envs.All() {
		states := external.States{Saltenv: data.Str(saltenv)}
		if err := arg.Decode(&states.Names, value); err != nil {
			return nil, fmt.Errorf("its answer for %s %w", states.Saltenv, err)
		}
		answer = append(answer, states)
	}
	return answer, nil
}
