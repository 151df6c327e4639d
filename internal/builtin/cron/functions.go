package cron

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("cron.raw_cron", module.ReadsHost, userArgs{}, rawTab)
	module.Register("cron.list_tab", module.ReadsHost, userArgs{}, listTab)
	module.Register("cron.ls", module.ReadsHost, userArgs{}, listTab)
	module.Register("cron.get_entry", module.ReadsHost, entryArgs{}, getEntry)
	module.Register("cron.set_job", module.ChangesHost, jobArgs{}, setJob)
	module.Register("cron.set_special", module.ChangesHost, specialArgs{}, setSpecial)
	module.Register("cron.rm_job", module.ChangesHost, removeJobArgs{}, removeJob)
	module.Register("cron.rm", module.ChangesHost, removeJobArgs{}, removeJob)
	module.Register("cron.rm_special", module.ChangesHost, removeSpecialArgs{}, removeSpecial)
	module.Register("cron.set_env", module.ChangesHost, variableArgs{}, setVariable)
	module.Register("cron.rm_env", module.ChangesHost, variableArgs{}, removeVariable)
}

// schedule is the arguments that say when a job runs. Each may also be "random", or "LOW:HIGH" for a random value in that range.
type schedule struct {
	Minute   string `arg:"minute"`   // The minute, 0 to 59.
	Hour     string `arg:"hour"`     // The hour, 0 to 23.
	DayMonth string `arg:"daymonth"` // The day of the month, 1 to 31.
	Month    string `arg:"month"`    // The month, 1 to 12.
	DayWeek  string `arg:"dayweek"`  // The day of the week, 0 for Sunday.
}

// Fields returns the schedule in a crontab's order.
func (s schedule) Fields() []string {
	return []string{s.Minute, s.Hour, s.DayMonth, s.Month, s.DayWeek}
}

// notes is the arguments that go around a job's line.
type notes struct {
	Commented bool            `arg:"commented"` // Keep the job in the crontab, but disabled.
	Comment   arg.Opt[string] `arg:"comment"`   // A comment above the job; by default the old one stays.
}

// Job returns a job with these notes.
func (n notes) Job(id, command string, when ...string) Job {
	job := Job{When: when, Command: command, ID: id, Disabled: n.Commented}
	if n.Comment.Set {
		job.Comment = strings.Split(n.Comment.Value, "\n")
	}
	return job
}

type userArgs struct {
	User string `arg:"user,required"` // Whose crontab it is.
}

func (a userArgs) edit(ctx context.Context, env *module.Env, invalid error, change func(*Tab) Outcome) (Outcome, error) {
	if invalid != nil {
		return "", invalid
	}
	return edit(ctx, env, a.User, change)
}

// rawTab returns the text of a user's crontab.
func rawTab(ctx context.Context, _ *module.Env, a userArgs) (string, error) { return read(ctx, a.User) }

func (j Job) describe() *data.Map {
	keys := []string{"minute", "hour", "daymonth", "month", "dayweek"}
	if j.special() {
		keys = []string{"spec"}
	}
	described := new(data.Map)
	for i, key := range keys {
		described.Set(key, j.When[i])
	}
	described.Update(data.NewMap("identifier", nil, "cmd", j.Command, "comment", nil, "commented", j.Disabled))
	if j.ID != "" {
		described.Set("identifier", j.ID)
	}
	if j.Comment != nil {
		described.Set("comment", strings.Join(j.Comment, "\n"))
	}
	return described
}

// listTab returns a user's crontab as its own lines, and the managed jobs and variables.
func listTab(ctx context.Context, _ *module.Env, a userArgs) (*data.Map, error) {
	text, err := read(ctx, a.User)
	tab := parse(text)
	var timed, special, variables []*data.Map
	for _, job := range tab.jobs {
		if job.special() {
			special = append(special, job.describe())
		} else {
			timed = append(timed, job.describe())
		}
	}
	for _, v := range tab.variables {
		variables = append(variables, data.NewMap("name", v.name, "value", v.value))
	}
	return data.NewMap("pre", tab.own, "crons", timed, "special", special, "env", variables), err
}

type entryArgs struct {
	userArgs
	ID      string `arg:"identifier"` // The job's identifier.
	Command string `arg:"cmd"`        // Its command, if no identifier is given.
}

// getEntry returns one managed job, or false.
func getEntry(ctx context.Context, _ *module.Env, a entryArgs) (any, error) {
	text, err := read(ctx, a.User)
	for _, job := range parse(text).jobs {
		if a.ID != "" && job.ID == a.ID || a.ID == "" && job.Command == a.Command {
			return job.describe(), nil
		}
	}
	return false, err
}

type jobArgs struct {
	userArgs
	schedule
	Command string `arg:"cmd,required"` // The command.
	notes
	ID string `arg:"identifier"` // What the job is known by when its command changes.
}

// setJob adds or updates a job, and returns "new", "updated" or "present".
func setJob(ctx context.Context, env *module.Env, a jobArgs) (Outcome, error) {
	job := a.Job(a.ID, a.Command, a.Fields()...)
	return a.edit(ctx, env, job.Check(), func(t *Tab) Outcome { return t.Set(job) })
}

type specialArgs struct {
	userArgs
	Special string `arg:"special,required"` // When to run, such as @reboot.
	Command string `arg:"cmd,required"`     // The command.
	notes
	ID string `arg:"identifier"` // What the job is known by when its command changes.
}

// setSpecial adds or updates a job with a schedule such as @reboot.
func setSpecial(ctx context.Context, env *module.Env, a specialArgs) (Outcome, error) {
	job := a.Job(a.ID, a.Command, a.Special)
	return a.edit(ctx, env, job.Check(), func(t *Tab) Outcome { return t.Set(job) })
}

type removeJobArgs struct {
	userArgs
	Command string `arg:"cmd,required"` // The command.
	schedule
	ID string `arg:"identifier"` // The job's identifier.
}

// like returns a test for schedules of the same kind that have all the fields that are not empty.
func like(fields ...string) func([]string) bool {
	return func(when []string) bool {
		fits := len(when) == len(fields)
		for i, field := range fields {
			fits = fits && (field == "" || field == when[i] || field == "random" && when[i] != "*")
		}
		return fits
	}
}

// removeJob removes a job, and returns "removed" or "absent".
func removeJob(ctx context.Context, env *module.Env, a removeJobArgs) (Outcome, error) {
	return a.edit(ctx, env, nil, func(t *Tab) Outcome { return t.Remove(a.ID, a.Command, like(a.Fields()...)) })
}

type removeSpecialArgs struct {
	userArgs
	Command string `arg:"cmd,required"` // The command.
	Special string `arg:"special"`      // Remove it only if it has this schedule.
	ID      string `arg:"identifier"`   // The job's identifier.
}

// removeSpecial removes a job with a schedule such as @reboot.
func removeSpecial(ctx context.Context, env *module.Env, a removeSpecialArgs) (Outcome, error) {
	return a.edit(ctx, env, nil, func(t *Tab) Outcome { return t.Remove(a.ID, a.Command, like(a.Special)) })
}

type variableArgs struct {
	userArgs
	Name  string `arg:"name,required"` // The variable.
	Value string `arg:"value"`         // Its value.
}

// setVariable sets an environment variable in a crontab.
func setVariable(ctx context.Context, env *module.Env, a variableArgs) (Outcome, error) {
	return a.edit(ctx, env, checkVariable(a.Name, a.Value), func(t *Tab) Outcome { return t.SetVariable(a.Name, a.Value) })
}

// removeVariable removes an environment variable from a crontab.
//
//manual:idle value
func removeVariable(ctx context.Context, env *module.Env, a variableArgs) (Outcome, error) {
	return a.edit(ctx, env, nil, func(t *Tab) Outcome { return t.RemoveVariable(a.Name) })
}
