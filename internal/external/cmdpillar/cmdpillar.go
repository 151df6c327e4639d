// Package cmdpillar is the external pillars cmd_yaml, cmd_yamlex and cmd_json, which parse what a command prints.
package cmdpillar

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

const outputName = "its output"

// Source runs a command, with the id for each %s.
type Source struct {
	commands   external.Commands
	commandFor func(id string) shell.Command
	parse      func(output string) (data.Value, error)
}

// YAML returns a cmd_yaml source, whose command goes to a shell.
func YAML(s *site.Site, settings data.Value) (*Source, error) {
	return newSource(s, settings, true, func(text string) (data.Value, error) { return yamlio.Load(outputName, text, yamlio.Salt) })
}

// Yamlex returns a cmd_yamlex source.
func Yamlex(s *site.Site, settings data.Value) (*Source, error) {
	return newSource(s, settings, false, func(text string) (data.Value, error) { return yamlio.Load(outputName, text, yamlio.Yamlex) })
}

// JSON returns a cmd_json source.
func JSON(s *site.Site, settings data.Value) (*Source, error) {
	return newSource(s, settings, false, func(text string) (data.Value, error) { return jsonio.Load(outputName, text) })
}

func newSource(s *site.Site, settings data.Value, inShell bool, parse func(string) (data.Value, error)) (*Source, error) {
	var options struct {
		Command string `arg:"command,required"`
	}
	if err := external.Bind(&options, settings); err != nil {
		return nil, err
	}
	commandFor := func(id string) shell.Command { return external.ShellLine(options.Command, id) }
	if !inShell || strings.TrimSpace(options.Command) == "" {
		words, err := external.Words(options.Command)
		if err != nil {
			return nil, err
		}
		commandFor = func(id string) (command shell.Command) {
			for _, word := range words {
				command.Argv = append(command.Argv, strings.ReplaceAll(word, "%s", id))
			}
			return command
		}
	}
	commands, err := external.CommandsOf(s.Config.Opts)
	return &Source{commands, commandFor, parse}, err
}

// PillarFor implements [external.Pillar].
func (s *Source) PillarFor(ctx context.Context, env *module.Env) (answer external.PillarData, _ error) {
	command := s.commandFor(env.ID)
	output, err := s.commands.Output(ctx, command.Argv[0], command)
	if err != nil {
		return answer, err
	}
	value, err := s.parse(output)
	if err != nil {
		return answer, err
	}
	if err := arg.Decode(&answer.Values, value); err != nil {
		return answer, fmt.Errorf("%s %w", outputName, err)
	}
	return answer, nil
}
