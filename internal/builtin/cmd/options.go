package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// options is the arguments that say how a command is run.
type options struct {
	Cwd               string          `arg:"cwd"`                         // The folder to run in; by default the user's home.
	Stdin             arg.Opt[string] `arg:"stdin"`                       // Text for its standard input.
	Runas             string          `arg:"runas"`                       // The user to run as, with that user's login environment.
	Group             string          `arg:"group"`                       // The group to run as.
	Shell             string          `arg:"shell"`                       // The shell to use; by default $SHELL.
	PythonShell       arg.Opt[bool]   `arg:"python_shell"`                // Give the command to a shell. True in states and on the command line, false in templates.
	Env               shell.Variables `arg:"env"`                         // Environment variables, as a map or a list of maps.
	CleanEnv          bool            `arg:"clean_env"`                   // Inherit no other variables.
	PrependPath       string          `arg:"prepend_path,keyword"`        // Folders to put at the front of PATH.
	Umask             arg.Mode        `arg:"umask,keyword"`               // The umask to run with.
	Timeout           seconds         `arg:"timeout,keyword"`             // Seconds after which it is killed, with its children.
	Background        bool            `arg:"bg,keyword"`                  // Leave it running, and discard its output.
	Rstrip            bool            `arg:"rstrip,keyword"`              // Drop the white space at the end of its output.
	HideOutput        bool            `arg:"hide_output,keyword"`         // Leave its output out of the result.
	OutputLoglevel    data.Value      `arg:"output_loglevel,keyword"`     // With quiet, -l debug does not show the command. Other levels change nothing.
	RedirectStderr    bool            `arg:"redirect_stderr,keyword"`     // Mix its standard error into its standard output.
	StdinRawNewlines  bool            `arg:"stdin_raw_newlines,keyword"`  // Do not turn \n in stdin into a line break.
	ResetSystemLocale bool            `arg:"reset_system_locale,keyword"` // Run in the C locale.
	IgnoreRetcode     bool            `arg:"ignore_retcode,keyword"`      // Do not let a function's non-zero exit fail the host.
	SuccessRetcodes   statuses        `arg:"success_retcodes,keyword"`    // Further exit statuses that count as 0.
	SuccessStdout     arg.Words       `arg:"success_stdout,keyword"`      // Texts whose presence in stdout means success.
	SuccessStderr     arg.Words       `arg:"success_stderr,keyword"`      // Texts whose presence in stderr means success.
	WithCommunicate   onlyTrue        `arg:"with_communicate,keyword"`    // False is refused: its output is always read. To leave a program running, use bg.

	_ struct{} `unsupported:"root output_encoding pillar pillarenv pillar_override stdout stderr" unknown:"warn" inert:"log_callback use_vt password encoded_cmd windows_codepage"`
}

// DefaultOptions returns the defaults that all commands share.
func DefaultOptions() options { return options{Rstrip: true, ResetSystemLocale: true} }

// onlyTrue is a switch that xssh cannot turn off.
type onlyTrue bool

// Decode implements [arg.Decoder].
func (*onlyTrue) Decode(v data.Value) error {
	if !data.Truth(v) {
		return errors.New("cannot be False in xssh")
	}
	return nil
}

// seconds is a length of time, of which any false value means no limit.
type seconds float64

// Decode implements [arg.Decoder].
func (s *seconds) Decode(v data.Value) error {
	if *s = 0; !data.Truth(v) {
		return nil
	}
	if err := arg.Decode((*float64)(s), v); err != nil || *s >= 0 && *s < 1e9 {
		return err
	}
	return errors.New("must be a number of seconds from 0 up")
}

// statuses is a list of exit statuses, which may also be written with commas.
type statuses []int

// Decode implements [arg.Decoder].
func (s *statuses) Decode(v data.Value) error {
	var words arg.Words
	if err := words.Decode(v); err != nil {
		return err
	}
	*s = nil
	for _, word := range words {
		status, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("must hold whole numbers, not %q", word)
		}
		*s = append(*s, status)
	}
	return nil
}

// output is what came of a command.
type output struct {
	Pid            int
	Retcode        int // 0 for all that counts as success
	Stdout, Stderr string
	TimedOut       bool
	Interrupted    bool
	Truncated      bool
	background     bool
}

const truncationWarning = "the command printed more than can be kept, so the middle of its output is left out"

// Map returns the output as cmd.run_all does.
func (o output) Map() *data.Map {
	all := data.NewMap("pid", o.Pid, "retcode", o.Retcode, "stdout", o.Stdout, "stderr", o.Stderr)
	if o.background {
		all.Set("retcode", nil)
	}
	return all
}

// The shell grain is not used: on the controller it would be a host's word for what to run.
func (o options) shell() string {
	inherited := os.Getenv("SHELL")
	if slices.Contains([]string{"nologin", "false", "true"}, filepath.Base(inherited)) {
		inherited = "" // that of a service account, after sudo
	}
	return cmp.Or(o.Shell, inherited, "/bin/sh")
}

type conditionKey struct{}

// AsCondition returns a context in which a command that times out or is killed is an error, since it has said neither yes nor no.
func AsCondition(ctx context.Context) context.Context {
	return context.WithValue(ctx, conditionKey{}, true)
}

func (o options) user(ctx context.Context) string { return cmp.Or(o.Runas, shell.UserOf(ctx)) }

// RunLine runs a command line, in a shell unless PythonShell is false.
// A non-zero exit and a timeout are not errors.
func (o options) RunLine(ctx context.Context, line string) (output, error) {
	if o.PythonShell.Or(true) {
		return o.run(ctx, []string{o.shell(), "-c", line})
	}
	argv, err := shlex.Split(line)
	if err != nil {
		return output{}, err
	}
	return o.run(ctx, argv)
}

func (o options) run(ctx context.Context, argv []string) (output, error) {
	command, err := o.command(ctx, argv)
	if err != nil {
		return output{}, err
	}
	if o.Background {
		pid, err := command.Start(ctx)
		return output{Pid: pid, background: true}, err
	}
	if console := module.ConsoleOf(ctx); !o.HideOutput {
		command.LiveStdout, command.LiveStderr = console.Stdout, console.Stderr
	}
	result, err := command.Run(ctx)
	out := output{
		Pid: result.Pid, Retcode: result.Code, Stdout: o.text(result.Stdout), Stderr: o.text(result.Stderr),
		TimedOut: errors.Is(err, shell.ErrTimeout), Interrupted: err != nil && result.Pid != 0 && ctx.Err() != nil, Truncated: result.Truncated,
	}
	switch isCondition := ctx.Value(conditionKey{}) != nil; {
	case isCondition && err != nil:
		return output{}, err
	case isCondition && out.Retcode < 0:
		return output{}, fmt.Errorf("%s was ended by signal %d", argv[0], -out.Retcode)
	case out.Interrupted:
		out.Retcode = cmp.Or(out.Retcode, 1)
	case out.TimedOut:
		out.Retcode = 1
		notice := fmt.Sprintf("Timed out after %v seconds", o.Timeout)
		out.Stdout = strings.TrimPrefix(out.Stdout+"\n"+notice, "\n")
		if command.LiveStderr != nil {
			fmt.Fprintln(command.LiveStderr, notice)
		}
	case err != nil:
		return output{}, err
	case slices.Contains(o.SuccessRetcodes, out.Retcode), holdsAny(out.Stdout, o.SuccessStdout), holdsAny(out.Stderr, o.SuccessStderr):
		out.Retcode = 0
	}
	if o.HideOutput {
		out.Stdout, out.Stderr = "", ""
	}
	return out, nil
}

func (o options) command(ctx context.Context, argv []string) (shell.Command, error) {
	command := shell.Command{
		Argv: argv, Dir: o.Cwd, CleanEnv: o.CleanEnv, User: o.user(ctx), Group: o.Group, Umask: o.Umask,
		Timeout: clock.Seconds(float64(o.Timeout)), MergeStderr: o.RedirectStderr,
		Unlogged: strings.EqualFold(data.Str(o.OutputLoglevel), "quiet"),
	}
	home, err := homeOf(command.User)
	if err != nil {
		return command, err
	}
	if o.Cwd == "" {
		command.Dir = home
	} else if !filepath.IsAbs(o.Cwd) {
		return command, fmt.Errorf("cwd must be an absolute path, not %q", o.Cwd)
	}
	command.Env = o.environment(ctx, command.User)
	if o.Stdin.Set && !o.Background {
		text := o.Stdin.Value
		if !o.StdinRawNewlines {
			text = strings.ReplaceAll(text, `\n`, "\n")
		}
		command.Stdin = strings.NewReader(text)
	}
	return command, nil
}

func (o options) text(printed string) string {
	if o.Rstrip {
		printed = strings.TrimRightFunc(printed, unicode.IsSpace)
	}
	return strings.ToValidUTF8(printed, "\uFFFD")
}

func holdsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
