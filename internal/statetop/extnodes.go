package statetop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// extNodes asks a Puppet-style node classifier, which gets the id as its last argument.
func extNodes(s *site.Site, settings data.Value) (askFunc, error) {
	var command string
	if err := arg.Decode(&command, settings); err != nil {
		return nil, fmt.Errorf("the command %w", err)
	}
	words, err := external.Words(command)
	if err != nil {
		return nil, err
	}
	runner, err := external.RunnerOf(s.Config.Opts)
	return func(ctx context.Context, env *module.Env) (answer, error) {
		output, err := runner.Output(ctx, shell.Command{Argv: append(slices.Clip(words), env.ID)})
		if err != nil {
			return nil, err
		}
		return parseClassification(output)
	}, err
}

func parseClassification(output string) (answer, error) {
	value, err := yamlio.Load("its output", output, yamlio.Salt)
	if err != nil {
		return nil, err
	}
	var node *data.Map
	if err := arg.Decode(&node, value); err != nil {
		return nil, fmt.Errorf("its output %w", err)
	}
	var saltenv string
	if err := arg.Decode(&saltenv, node.Get("environment")); err != nil {
		return nil, fmt.Errorf("its environment %w", err)
	}
	classes := node.Get("classes")
	switch t := classes.(type) {
	case nil:
		return nil, nil
	case *data.Map:
		classes = &data.List{Items: t.Keys()}
	case *data.List:
	default:
		return nil, fmt.Errorf("its classes must be a list or a map, not %s", data.TypeName(classes))
	}
	var states []string
	if err := arg.Decode(&states, classes); err != nil {
		return nil, fmt.Errorf("its list of classes %w", err)
	}
	return answer{{cmp.Or(saltenv, "base"), states}}, nil
}
