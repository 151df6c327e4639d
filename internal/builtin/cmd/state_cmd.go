package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	run := Run{options: DefaultOptions()}
	script := Script{scriptFile: scriptFile{options: DefaultOptions()}}
	state.Register("cmd.run", run, state.CommandShell)
	state.Register("cmd.wait", Wait{run}, state.CommandShell)
	state.Register("cmd.watch", Wait{run}, state.CommandShell)
	state.Register("cmd.script", script, state.CommandShell)
	state.Register("cmd.wait_script", WaitScript{script}, state.CommandShell)
}

// Verdict is the arguments that say what a command's outcome means.
type Verdict struct {
	Stateful      Stateful `arg:"stateful"`       // Let its output say whether it changed anything; [{test_name: COMMAND}] also names what a dry run runs.
	IgnoreTimeout bool     `arg:"ignore_timeout"` // Count a timeout as success.
}

// Run runs a command in a shell, every time unless a condition or requisite says otherwise.
//
//manual:idle ignore_retcode
type Run struct {
	Name string `arg:"name,required"` // The command.
	options
	templating
	Verdict
}

// Plan implements [state.State].
func (s Run) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, s.Name, "the command", func(ctx context.Context, line string) (output, error) {
		return s.templating.RunLine(ctx, env, s.options, line)
	}), nil
}

// OnWatch implements [state.Watcher].
func (s Run) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.Plan(ctx, env)
}

// Wait runs a command only when a state that it watches or listens to has changed.
//
//manual:idle ignore_retcode
type Wait struct{ Run }

// Plan implements [state.State].
func (Wait) Plan(context.Context, *module.Env) (*state.Plan, error) { return waiting(), nil }

func waiting() *state.Plan {
	return state.Unchanged("This runs only when a state that it watches has changed")
}

// Script fetches a script and runs it, every time unless a condition or requisite says otherwise.
//
//manual:idle ignore_retcode python_shell
type Script struct {
	Name   string     `arg:"name,required"` // The script, if there is no source. Words after the first are its arguments, if there is no args.
	Source fetch.List `arg:"source"`        // The script: a salt:// or http(s) URL, or a path on the host.
	scriptFile
	Verdict
}

func (s Script) from(name string) fetch.List {
	if len(s.Source) > 0 {
		return s.Source
	}
	url, _, _ := strings.Cut(name, " ")
	return fetch.List{{URL: url}}
}

// Sources implements [state.Sourcer].
func (s Script) Sources() []state.Source { return s.from(s.Name).Sources(s.Engine.Use(state.Read)) }

// Warnings implements [state.Warner].
func (s Script) Warnings() []string { return s.Engine.Unused(s, s.Extra) }

// Drafts implements [fetch.Drafter].
func (s Script) Drafts(context.Context, *module.Env) ([]fetch.Draft, error) {
	return []fetch.Draft{{Template: s.Template, URLs: s.from(s.Name).URLs(), Own: func(string) *data.Map { return s.Extra }}}, nil
}

// Plan implements [state.State].
func (s Script) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	if from := s.from(s.Name); env.Test && strings.HasPrefix(from[len(from)-1].URL, "salt://") {
		if _, err := fetch.Find(ctx, env, from, fetch.Verify{SkipVerify: true}, ""); err != nil {
			return nil, err
		}
	}
	return s.plan(ctx, env, s.Name, "the script", func(ctx context.Context, name string) (output, error) {
		script := s.scriptFile
		if script.Args.Line == "" && len(script.Args.List) == 0 {
			_, script.Args.Line, _ = strings.Cut(name, " ")
		}
		file, err := findScript(ctx, env, s.from(name))
		if err != nil {
			return output{}, err
		}
		return script.Run(ctx, file)
	}), nil
}

// OnWatch implements [state.Watcher].
func (s Script) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.Plan(ctx, env)
}

// WaitScript runs a script only when a state that it watches or listens to has changed.
//
//manual:idle ignore_retcode python_shell
type WaitScript struct{ Script }

// Plan implements [state.State].
func (WaitScript) Plan(context.Context, *module.Env) (*state.Plan, error) { return waiting(), nil }

type runner func(ctx context.Context, name string) (output, error)

func (v Verdict) plan(ctx context.Context, env *module.Env, name, what string, run runner) *state.Plan {
	p := &state.Plan{Reacts: true}
	switch {
	case env.Test && v.Stateful.TestName != "":
		if err := v.carryOut(ctx, p, v.Stateful.TestName, run); err != nil {
			p.Outcome, p.Comment = state.Failed, "Could not run test_name: "+err.Error()
		} else if p.Outcome != state.Failed && p.Changes.Len() > 0 {
			p.Outcome = state.Pending
		}
	case env.Test && v.Stateful.On:
		// Only the command can say whether it changes anything, so what watches it stays quiet.
		p.Outcome, p.Comment = state.Pending, "Would run "+what
	default:
		p.Add("run "+what, func(ctx context.Context) error { return v.carryOut(ctx, p, name, run) }).Predicts("cmd", name).Always()
	}
	return p
}

func (v Verdict) carryOut(ctx context.Context, p *state.Plan, name string, run runner) error {
	out, err := run(ctx, name)
	if err != nil {
		return err
	}
	if out.TimedOut && v.IgnoreTimeout {
		out.Retcode = 0
	}
	if out.Truncated {
		p.Warnings = append(p.Warnings, truncationWarning)
	}
	if v.Stateful.On && !out.TimedOut && !out.Interrupted {
		err = readReport(out, p)
	} else {
		p.Changes.Update(out.Map())
	}
	// It did run, so a failure is the plan's outcome and not the step's error.
	switch {
	case out.Retcode == 0 && err == nil:
		return nil
	case out.Retcode == 0:
		p.Comment = "Ran, but " + err.Error()
	case out.Interrupted:
		p.Comment = "Interrupted before it had finished"
	case out.TimedOut:
		p.Comment = "Timed out"
	case v.Stateful.On:
		p.Comment = strings.TrimSpace(fmt.Sprintf("Exited with status %d\n%s\n%s", out.Retcode, out.Stdout, out.Stderr))
	default:
		p.Comment = fmt.Sprintf("Exited with status %d", out.Retcode)
	}
	p.Outcome = state.Failed
	return nil
}
