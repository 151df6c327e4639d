package pillardata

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
	"github.com/xssh/xssh/internal/site"
)

const outputName = "its output"

func cmdYAML(s *site.Site, settings data.Value) (fetchFunc, error) {
	return commandPillar(s, settings, true, func(text string) (data.Value, error) { return yamlio.Load(outputName, text, yamlio.Salt) })
}

func cmdYamlex(s *site.Site, settings data.Value) (fetchFunc, error) {
	return commandPillar(s, settings, false, func(text string) (data.Value, error) { return yamlio.Load(outputName, text, yamlio.Yamlex) })
}

func cmdJSON(s *site.Site, settings data.Value) (fetchFunc, error) {
	return commandPillar(s, settings, false, func(text string) (data.Value, error) { return jsonio.Load(outputName, text) })
}

// commandPillar runs a command, with the id for each %s, and parses what it prints.
func commandPillar(s *site.Site, settings data.Value, inShell bool, parse func(string) (data.Value, error)) (fetchFunc, error) {
	var options struct {
		Command string `arg:"command,required"`
	}
	if err := bindSettings(&options, settings); err != nil {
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
	runner, err := external.RunnerOf(s.Config.Opts)
	return func(ctx context.Context, c *compilation) (part, error) {
		output, err := runner.Output(ctx, commandFor(c.env.ID))
		if err != nil {
			return part{}, err
		}
		value, err := parse(output)
		if err != nil {
			return part{}, err
		}
		var values *data.Map
		if err := arg.Decode(&values, value); err != nil {
			return part{}, fmt.Errorf("%s %w", outputName, err)
		}
		return part{values: values}, nil
	}, err
}
