// Package extnodes is the top module ext_nodes, which asks a Puppet-style node classifier.
package extnodes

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

// Source is the classifier, which gets the id as its last argument.
type Source struct {
	commands external.Commands
	words    []string
}

// New checks the settings, which are the command.
func New(s *site.Site, settings data.Value) (*Source, error) {
	var command string
	if err := arg.Decode(&command, settings); err != nil {
		return nil, fmt.Errorf("the command %w", err)
	}
	words, err := external.Words(command)
	if err != nil {
		return nil, err
	}
	commands, err := external.CommandsOf(s.Config.Opts)
	return &Source{commands, words}, err
}

// TopFor implements [external.Top].
func (s *Source) TopFor(ctx context.Context, env *module.Env) ([]external.States, error) {
	output, err := s.commands.Output(ctx, s.words[0], shell.Command{Argv: append(slices.Clip(s.words), env.ID)})
	if err != nil {
		return nil, err
	}
	return parseClassification(output)
}

func parseClassification(output string) ([]external.States, error) {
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
	return []external.States{{Saltenv: cmp.Or(saltenv, "base"), Names: states}}, nil
}
