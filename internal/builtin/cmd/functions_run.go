package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	apart := runArgs{options: DefaultOptions()}
	mixed := apart
	mixed.RedirectStderr = true
	module.Register("cmd.run", module.ChangesHost, mixed, run, module.NoPillar, module.RunsCommand)
	module.Register("cmd.shell", module.ChangesHost, mixed, runInShell, module.NoPillar, module.RunsCommand).
		ByPosition("cmd", "cwd", "stdin", "runas", "group", "shell", "env", "clean_env", "template")
	module.Register("cmd.run_stdout", module.ChangesHost, apart, runStdout, module.NoPillar, module.RunsCommand)
	module.Register("cmd.run_stderr", module.ChangesHost, apart, runStderr, module.NoPillar, module.RunsCommand)
	module.Register("cmd.run_all", module.ChangesHost, apart, runAll, module.NoPillar, module.RunsCommand)
	module.Register("cmd.retcode", module.ChangesHost, mixed, retcode, module.NoPillar, module.RunsCommand)
	module.Register("cmd.run_bg", module.ChangesHost, apart, runBackground, module.NoPillar).ByPosition("cmd", "cwd", "runas", "group", "shell")
	module.Register("cmd.which", module.ReadsHost, programArgs{}, which, module.NoPillar, module.Harmless)
	module.Register("cmd.has_exec", module.ReadsHost, programArgs{}, hasExec, module.NoPillar, module.Harmless)
	module.Register("cmd.which_bin", module.ReadsHost, programsArgs{}, whichBin, module.NoPillar, module.Harmless)
	module.Register("cmd.shells", module.ReadsHost, struct{}{}, shells, module.NoPillar)
}

// AsTyped implements [module.Typed]: on the command line a command goes to a shell unless python_shell says otherwise.
func (runArgs) AsTyped(args arg.List) arg.List {
	const pythonShellPlace = 6
	if args.Keywords.Get("python_shell") == nil && len(args.Positional) <= pythonShellPlace {
		args.Keywords = args.Keywords.Copy()
		args.Keywords.Set("python_shell", true)
	}
	return args
}

// templating is the argument by which a command line is itself a template.
type templating struct {
	Engine fetch.Engine `arg:"template,keyword"` // The engine that renders the command and cwd, such as jinja.
}

// RunLine is options.RunLine after rendering.
func (t templating) RunLine(ctx context.Context, env *module.Env, o options, line string) (output, error) {
	if err := t.Engine.RenderEach(module.WithConsole(ctx, nil), env, "the command", nil, &line, &o.Cwd); err != nil {
		return output{}, err
	}
	return o.RunLine(ctx, line)
}

type runArgs struct {
	Command Words `arg:"cmd,required"` // The command, as one line or as a list of words.
	options
	templating
	Saltenv  string `arg:"saltenv,keyword"`   // The environment of the template's imports.
	RaiseErr bool   `arg:"raise_err,keyword"` // Make a non-zero exit an error.
}

// Words is a command line or its arguments, as one text or as a list.
type Words struct {
	Line string
	List []string
}

// Decode implements [arg.Decoder].
func (w *Words) Decode(v data.Value) error {
	if _, isList := data.Items(v); isList {
		return arg.Decode(&w.List, v)
	}
	return arg.Decode(&w.Line, v)
}

func (a runArgs) output(ctx context.Context, env *module.Env) (out output, err error) {
	a.PythonShell = arg.Some(a.PythonShell.Or(!cmdSafe(env)))
	switch {
	case a.Command.List == nil:
		out, err = a.templating.RunLine(ctx, env.InSaltenv(a.Saltenv), a.options, a.Command.Line)
	case a.Engine != "":
		err = errors.New("template needs the command as one line, not as a list")
	default:
		out, err = a.run(ctx, a.Command.List)
	}
	if a.RaiseErr && out.Retcode != 0 && !a.IgnoreRetcode {
		return out, fmt.Errorf("the command exited with status %d: %s", out.Retcode, strings.TrimSpace(out.Stdout+"\n"+out.Stderr))
	}
	a.noteOutcome(ctx, env, out)
	return out, err
}

func cmdSafe(env *module.Env) bool { return env.Opts.Get("cmd_safe") != false }

func (o options) noteOutcome(ctx context.Context, env *module.Env, out output) {
	if out.Truncated && module.ConsoleOf(ctx).Stdout == nil { // a stream has shown it all
		env.Log.Warn(truncationWarning)
	}
	if out.Retcode != 0 && !o.IgnoreRetcode {
		module.MarkFailed(ctx)
		module.ConsoleOf(ctx).Status = out.Retcode
	}
}

// run runs a command and returns its standard output and error, mixed.
func run(ctx context.Context, env *module.Env, a runArgs) (string, error) {
	return runStdout(ctx, env, a)
}

// runInShell is cmd.run with a shell, in templates too.
func runInShell(ctx context.Context, env *module.Env, a runArgs) (string, error) {
	a.PythonShell = arg.Some(a.PythonShell.Or(true))
	return runStdout(ctx, env, a)
}

// runStdout runs a command and returns its standard output.
func runStdout(ctx context.Context, env *module.Env, a runArgs) (string, error) {
	out, err := a.output(ctx, env)
	return out.Stdout, err
}

// runStderr runs a command and returns its standard error.
func runStderr(ctx context.Context, env *module.Env, a runArgs) (string, error) {
	out, err := a.output(ctx, env)
	return out.Stderr, err
}

// runAll runs a command and returns its pid, retcode, stdout and stderr.
func runAll(ctx context.Context, env *module.Env, a runArgs) (*data.Map, error) {
	out, err := a.output(ctx, env)
	return out.Map(), err
}

// retcode runs a command and returns its exit status.
//
//manual:idle rstrip
func retcode(ctx context.Context, env *module.Env, a runArgs) (int, error) {
	out, err := a.output(ctx, env)
	return out.Retcode, err
}

// runBackground starts a command and returns its pid.
//
//manual:idle stdin timeout bg rstrip hide_output redirect_stderr stdin_raw_newlines ignore_retcode success_retcodes success_stdout success_stderr raise_err
func runBackground(ctx context.Context, env *module.Env, a runArgs) (*data.Map, error) {
	a.Background = true
	out, err := a.output(ctx, env)
	return data.NewMap("pid", out.Pid), err
}

type programArgs struct {
	Program string `arg:"cmd,required"` // The program's name.
}

// which returns the path of a program, or null.
func which(ctx context.Context, env *module.Env, a programArgs) (data.Value, error) {
	return whichBin(ctx, env, programsArgs{[]string{a.Program}})
}

// hasExec reports whether a program is installed.
func hasExec(_ context.Context, _ *module.Env, a programArgs) (bool, error) {
	return shell.Which(a.Program) != "", nil
}

type programsArgs struct {
	Programs []string `arg:"cmds,required"` // The programs' names.
}

// whichBin returns the path of the first program that is installed, or null.
func whichBin(_ context.Context, _ *module.Env, a programsArgs) (data.Value, error) {
	for _, program := range a.Programs {
		if path := shell.Which(program); path != "" {
			return path, nil
		}
	}
	return nil, nil
}

// shells lists the login shells in /etc/shells.
func shells(_ context.Context, env *module.Env, _ struct{}) ([]string, error) {
	content, err := os.ReadFile(env.SystemPath("/etc/shells"))
	if os.IsNotExist(err) {
		return nil, nil
	}
	var paths []string
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			paths = append(paths, line)
		}
	}
	return paths, err
}
