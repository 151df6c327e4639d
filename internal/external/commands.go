package external

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site/config"
)

// Commands runs the commands of sources, under a time limit.
type Commands struct {
	Timeout time.Duration
	Move    relocate.Move
	hint    string // which setting the limit is
}

// CommandsOf reads source_timeout, in seconds, from the options.
func CommandsOf(opts *data.Map) (Commands, error) {
	timeout, err := config.SourceTimeout(opts)
	if err != nil {
		return Commands{}, err
	}
	return Commands{Timeout: timeout, Move: relocate.Of(opts), hint: " (the limit is source_timeout)"}, nil
}

// Output returns what a command printed, if it ran to a clean end.
// Its errors call the command by name only, since arguments may hold a token.
func (c Commands) Output(ctx context.Context, name string, command shell.Command) (string, error) {
	command = c.Move.Command(command)
	command.Timeout = c.Timeout
	result, err := command.Run(ctx)
	switch {
	case errors.Is(err, shell.ErrTimeout):
		return "", fmt.Errorf("%s timed out after %v%s", name, c.Timeout, c.hint)
	case err != nil:
		return "", err
	case result.Code != 0:
		result.Stdout = "" // it may be pillar
		return "", &shell.ExitError{Program: name, Result: result}
	case result.Truncated:
		return "", fmt.Errorf("%s printed more than can be kept", name)
	}
	return textenc.Decode(result.Stdout), nil
}

// ShellLine returns the command that runs a shell line with the id for each %s.
// An id that the shell could take for syntax travels in a variable, which it never parses.
func ShellLine(line, id string) shell.Command {
	if shlex.Quote(id) == id {
		return shell.Command{Argv: []string{"/bin/sh", "-c", strings.ReplaceAll(line, "%s", id)}}
	}
	var script strings.Builder
	open := []byte{0} // the quotes and $( around this point
	for i := 0; i < len(line); i++ {
		c, inside := line[i], open[len(open)-1]
		switch {
		case strings.HasPrefix(line[i:], "%s"):
			script.WriteString(idVariable(inside))
			i++
			continue
		case c == inside && c != '(', c == ')' && inside == '(':
			open = open[:max(1, len(open)-1)]
		case inside == '\'':
		case c == '\\' && i+1 < len(line):
			script.WriteByte(c)
			i++
		case c == '"', c == '`', c == '\'' && inside != '"', c == '(' && (inside != '"' || line[i-1] == '$'):
			open = append(open, c)
		}
		script.WriteByte(line[i])
	}
	return shell.Command{Argv: []string{"/bin/sh", "-c", script.String()}, Env: []string{"XSSH_ID=" + id}}
}

func idVariable(inside byte) string {
	switch inside {
	case '"':
		return `${XSSH_ID}`
	case '\'':
		return `'"${XSSH_ID}"'`
	}
	return `"${XSSH_ID}"`
}

// Words splits a configured command that runs without a shell.
func Words(command string) ([]string, error) {
	words, err := shlex.Split(command)
	if err == nil && len(words) == 0 {
		err = errors.New("the command is empty")
	}
	return words, err
}

// Python calls a function of a custom top or pillar module, under the same limit as a command.
func (c Commands) Python(ctx context.Context, env *module.Env, kind plugin.Kind, function string, args arg.List) (data.Value, error) {
	host, err := plugin.Of(env)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("it gave no answer in %v (the limit is source_timeout)", c.Timeout))
	defer cancel()
	return host.Run(ctx, env, kind, function, c.Move.Args(args))
}
