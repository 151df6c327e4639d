package cron

import (
	"context"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	root := owner{User: "root"}
	always := schedule{Minute: "*", Hour: "*", DayMonth: "*", Month: "*", DayWeek: "*"}
	state.Register("cron.present", Present{job: job{owner: root}, schedule: always}, state.Undoable)
	state.Register("cron.absent", Absent{job: job{owner: root}}, state.Undoable)
	state.Register("cron.env_present", VariablePresent{owner: root}, state.Undoable)
	state.Register("cron.env_absent", VariableAbsent{owner: root}, state.Undoable)
	state.Register("cron.file", File{owner: root, Replace: true}, state.Undoable)
}

type owner struct {
	User string `arg:"user"` // Whose crontab it is.
}

// Edits implements [state.Editor].
func (o owner) Edits(env *module.Env) []string { return []string{lockPath(env, o.User)} }

// read takes the crontab as empty if the user does not exist, and in a dry run if cron is not yet installed.
func (o owner) read(ctx context.Context, env *module.Env) (string, error) {
	text, err := spoolOf(env).read(ctx, env, o.User)
	if errors.Is(err, account.ErrUnknown) || env.Test && errors.Is(err, errNoCron) {
		return "", nil
	}
	return text, err
}

func (o owner) plan(ctx context.Context, env *module.Env, name string, change func(*Tab) Outcome) (*state.Plan, error) {
	before, err := o.read(ctx, env)
	p, tab := new(state.Plan), parse(before)
	if err != nil || !change(tab).Changed() {
		return p, err
	}
	state.RunningIn(ctx).Pin.InPlaceOfChanges(before) // a job's time may be random
	p.Add("change the crontab of "+o.User, func(ctx context.Context) error {
		_, err := edit(ctx, env, o.User, change)
		return err
	}).Reports(o.User, name).Predicts("diff", textdiff.Unified(before, tab.String()))
	return p, nil
}

// job is the arguments that say which job is meant.
type job struct {
	Name string `arg:"name,required"` // The command.
	owner
	Identifier arg.Opt[data.Value] `arg:"identifier"` // What the job is known by when its command changes; by default the command.
	Special    string              `arg:"special"`    // A schedule such as @reboot or @daily, instead of the five fields.
}

func (s job) command() string { return strings.TrimSpace(s.Name) }

func (s job) id() string {
	if id := s.Identifier.Or(false); id != false {
		return data.Str(id)
	}
	return s.command()
}

// Present keeps a job in a user's crontab.
type Present struct {
	job
	schedule
	notes
}

// Plan implements [state.State].
func (s Present) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	wanted := s.Job(s.id(), s.command(), s.Fields()...)
	if s.Special != "" {
		wanted.When = []string{s.Special}
	}
	if err := wanted.Check(); err != nil {
		return nil, err
	}
	return s.plan(ctx, env, s.command(), func(t *Tab) Outcome { return t.Set(wanted) })
}

// Absent keeps a job out of a user's crontab. A job with a schedule such as @reboot must be named with it.
type Absent struct {
	job

	_ struct{} `inert:"minute hour daymonth month dayweek comment commented" unknown:"warn"`
}

// Plan implements [state.State].
func (s Absent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	fits := like(schedule{}.Fields()...)
	if s.Special != "" {
		fits = like(s.Special)
	}
	return s.plan(ctx, env, s.command(), func(t *Tab) Outcome { return t.Remove(s.id(), s.command(), fits) })
}

// VariablePresent keeps an environment variable in a user's crontab.
type VariablePresent struct {
	Name  string `arg:"name,required"` // The variable.
	Value string `arg:"value"`         // Its value.
	owner
}

// Validate implements [state.Validator].
func (s VariablePresent) Validate() error { return checkVariable(s.Name, s.Value) }

// Plan implements [state.State].
func (s VariablePresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, s.Name, func(t *Tab) Outcome { return t.SetVariable(s.Name, s.Value) })
}

// VariableAbsent keeps an environment variable out of a user's crontab.
type VariableAbsent struct {
	Name string `arg:"name,required"` // The variable.
	owner
}

// Plan implements [state.State].
func (s VariableAbsent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	name := strings.TrimSpace(s.Name)
	return s.plan(ctx, env, name, func(t *Tab) Outcome { return t.RemoveVariable(name) })
}

// File makes a file the whole crontab of a user.
type File struct {
	Name fetch.List `arg:"name,required"` // The file's URL.
	owner
	Replace bool `arg:"replace"` // With False, a user who has a crontab keeps it.
	fetch.Verify
	fetch.Template
	Extra *data.Map `arg:"kwargs,extra"` // Further variables for the template.

	_ struct{} `unsupported:"backup"`
}

// Warnings implements [state.Warner].
func (s File) Warnings() []string { return s.Engine.Unused(s, s.Extra) }

// Sources implements [state.Sourcer].
func (s File) Sources() []state.Source { return s.Name.Sources(s.Engine.Use(state.Read)) }

// Drafts implements [fetch.Drafter].
func (s File) Drafts(context.Context, *module.Env) ([]fetch.Draft, error) {
	return []fetch.Draft{{Template: s.Template, URLs: s.Name.URLs(), Own: s.variables}}, nil
}

func (s File) variables(url string) *data.Map {
	variables := data.NewMap("source", url, "user", s.User)
	variables.Update(s.Extra)
	return variables
}

// Plan implements [state.State].
func (s File) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	before, err := s.read(ctx, env)
	if err != nil || before != "" && !s.Replace {
		return p, err
	}
	file, err := state.Once(ctx, "source", func() (*fetch.File, error) { return fetch.Find(ctx, env, s.Name, s.Verify, "") })
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	after, err := state.Once(ctx, "text", func() (string, error) {
		return s.Render(ctx, file, s.variables(file.URL))
	})
	if err != nil {
		return nil, err
	}
	// cron takes a carriage return for a part of the command, and refuses or skips a last line that is not ended.
	after = strings.ReplaceAll(textenc.Decode(after), "\r\n", "\n")
	if after = withoutHeader(textedit.Ended(after)); after != before {
		p.Add("replace the crontab of "+s.User, func(ctx context.Context) error { return write(ctx, s.User, after) }).
			Reports("diff", textdiff.Unified(before, after))
	}
	return p, nil
}
