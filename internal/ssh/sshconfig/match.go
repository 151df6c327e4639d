package sshconfig

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// criterion is one test of a Match line.
type criterion struct {
	name, argument string
	negated        bool
}

func (c *Config) parseCriteria(option Option) ([]criterion, error) {
	var criteria []criterion
	for words := option.Args; len(words) > 0; words = words[1:] {
		word, negated := strings.CutPrefix(words[0], "!")
		name, argument, joined := strings.Cut(word, "=")
		switch name = strings.ToLower(name); {
		case name == "final":
			c.wantsFinal = true
		case name == "all", name == "canonical", joined:
		case len(words) == 1:
			return nil, option.Errorf("needs a value after %q", name)
		default:
			words = words[1:]
			argument = words[0]
		}
		criteria = append(criteria, criterion{name, argument, negated})
	}
	return criteria, nil
}

func (s *Settings) meets(ctx context.Context, c criterion) (bool, error) {
	among := func(patterns, text string) bool { return MatchList(strings.Split(patterns, ","), text) }
	switch c.name {
	case "all":
		return true, nil
	case "final", "canonical":
		return s.final, nil
	case "host":
		return among(strings.ToLower(c.argument), s.HostName()), nil
	case "originalhost":
		return among(strings.ToLower(c.argument), strings.ToLower(s.alias)), nil
	case "user":
		return among(c.argument, s.User()), nil
	case "localuser":
		return among(c.argument, LocalUser()), nil
	case "tagged":
		return among(c.argument, s.Text("tag", "")), nil
	case "sessiontype":
		return among(c.argument, "exec"), nil
	case "localnetwork":
		return onNetwork(c.argument)
	case "exec":
		return s.succeeds(ctx, c.argument)
	}
	return false, errors.New("is not supported by xssh")
}

func (s *Settings) succeeds(ctx context.Context, command string) (bool, error) {
	line, err := s.Tokens().ExpandCommand(command)
	if err != nil {
		return false, err
	}
	err = exec.CommandContext(ctx, "/bin/sh", "-c", line).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}
