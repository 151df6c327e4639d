package cmd

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"reflect"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	plain := scriptArgs{scriptFile: scriptFile{options: DefaultOptions()}}
	templated := plain
	templated.Engine = "jinja"
	module.Register("cmd.script", module.ChangesHost, plain, script, module.RunsCommand).
		ByPosition("source", "args", "cwd", "stdin", "runas", "group", "shell", "python_shell", "env", "template")
	module.Register("cmd.script_retcode", module.ChangesHost, templated, scriptRetcode, module.RunsCommand).
		ByPosition("source", "args", "cwd", "stdin", "runas", "group", "shell", "python_shell", "env", "template")
	module.Register("cmd.exec_code", module.ChangesHost, codeArgs{options: DefaultOptions()}, execCode, module.NoPillar, module.RunsCommand).
		ByPosition("lang", "code", "cwd", "args")
	module.Register("cmd.exec_code_all", module.ChangesHost, codeArgs{options: DefaultOptions()}, execCodeAll, module.NoPillar, module.RunsCommand).
		ByPosition("lang", "code", "cwd", "args")
}

// scriptFile is the arguments that say how a script is rendered and run.
type scriptFile struct {
	Args Words `arg:"args"` // Its arguments, as a list or as a line that is split but not expanded.
	options
	fetch.Template
	Extra *data.Map `arg:"kwargs,extra"` // Further variables for the template.
}

// Unread implements [module.Templated].
func (s scriptFile) Unread() *data.Map {
	if s.Engine != "" {
		return nil
	}
	return s.Extra
}

func findScript(ctx context.Context, env *module.Env, from fetch.List) (*fetch.File, error) {
	return fetch.Find(ctx, env, from, fetch.Verify{SkipVerify: len(from) != 1 || from[0].Hash == ""}, "")
}

// Run runs a script from a private file, and removes that.
func (s scriptFile) Run(ctx context.Context, file *fetch.File) (output, error) {
	args, err := shlex.Split(s.Args.Line)
	if err != nil {
		return output{}, err
	}
	content, err := s.open(module.WithConsole(ctx, nil), file)
	if err != nil {
		return output{}, err
	}
	defer content.Close()
	return s.runFile(ctx, content, path.Ext(fetch.BaseName(file.URL)), func(script string) []string {
		// Through the shell, which also runs a script that has no #! line.
		line := shlex.Quote(script)
		for _, word := range append(args, s.Args.List...) {
			line += " " + shlex.Quote(word)
		}
		return []string{s.shell(), "-c", line}
	})
}

func (s scriptFile) open(ctx context.Context, file *fetch.File) (io.ReadCloser, error) {
	if s.Engine == "" {
		return file.Open(ctx)
	}
	text, err := s.Render(ctx, file, s.Extra)
	return io.NopCloser(strings.NewReader(text)), err
}

// runFile puts content in a file that only the command's user can read, and runs what argv makes of its path.
func (o options) runFile(ctx context.Context, content io.Reader, suffix string, argv func(path string) []string) (output, error) {
	pattern := ".xssh-*" + strings.ReplaceAll(suffix, "*", "")
	// As in Salt it goes in cwd, which is the way round a /tmp mounted noexec.
	file, err := os.CreateTemp(o.Cwd, pattern)
	if err != nil {
		if file, err = os.CreateTemp("", pattern); err != nil {
			return output{}, err
		}
	}
	removesItself := false
	defer func() {
		if !removesItself {
			_ = os.Remove(file.Name())
		}
	}()
	_, err = io.Copy(file, content)
	if err := errors.Join(err, handOver(file, o.user(ctx)), file.Close()); err != nil {
		return output{}, err
	}
	words := argv(file.Name())
	if o.Background {
		words = append([]string{"/bin/sh", "-c", `"$@"; rm -f -- "$0"`, file.Name()}, words...)
	}
	out, err := o.run(ctx, words)
	removesItself = o.Background && err == nil
	return out, err
}

func handOver(file *os.File, user string) error {
	if err := file.Chmod(0o500); err != nil || user == "" {
		return err
	}
	owner, err := account.LookupUser(user)
	if err != nil {
		return err
	}
	return file.Chown(owner.UID, -1)
}

type scriptArgs struct {
	Source fetch.List `arg:"source,required"` // The script: a salt:// or http(s) URL, or a path on the host.
	scriptFile
	Saltenv string `arg:"saltenv,keyword"` // The environment that holds it.
}

func (a scriptArgs) output(ctx context.Context, env *module.Env) (output, error) {
	env = env.InSaltenv(a.Saltenv)
	file, err := findScript(ctx, env, a.Source)
	if err != nil {
		return output{}, err
	}
	if err := fetch.RefuseSlips(ctx, env, arg.SpecOf(reflect.TypeOf(a)), a.Extra, file.Ref, file.Text); err != nil {
		return output{}, err
	}
	out, err := a.Run(ctx, file)
	a.noteOutcome(ctx, env, out)
	return out, err
}

// script fetches and runs a script, and returns its pid, retcode, stdout and stderr.
//
//manual:idle python_shell
func script(ctx context.Context, env *module.Env, a scriptArgs) (*data.Map, error) {
	out, err := a.output(ctx, env)
	return out.Map(), err
}

// scriptRetcode fetches, renders and runs a script, and returns its exit status.
//
//manual:idle python_shell rstrip
func scriptRetcode(ctx context.Context, env *module.Env, a scriptArgs) (int, error) {
	out, err := a.output(ctx, env)
	return out.Retcode, err
}

type codeArgs struct {
	Interpreter string   `arg:"lang,required"` // The interpreter, such as python3.
	Code        string   `arg:"code,required"` // The program.
	Args        []string `arg:"args,keyword"`  // Its arguments.
	options

	_ struct{} `unsupported:"template" inert:"saltenv"`
}

// execCodeAll runs code with an interpreter, and returns its pid, retcode, stdout and stderr.
//
//manual:idle python_shell
func execCodeAll(ctx context.Context, env *module.Env, a codeArgs) (*data.Map, error) {
	out, err := a.runFile(ctx, strings.NewReader(a.Code), "", func(path string) []string {
		return append([]string{a.Interpreter, path}, a.Args...)
	})
	a.noteOutcome(ctx, env, out)
	return out.Map(), err
}

// execCode runs code with an interpreter, and returns its standard output.
//
//manual:idle python_shell
func execCode(ctx context.Context, env *module.Env, a codeArgs) (string, error) {
	all, err := execCodeAll(ctx, env, a)
	return all.Text("stdout"), err
}
