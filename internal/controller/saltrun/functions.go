package saltrun

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/yamlio"
)

func init() {
	all := pingArgs{Target: Expression{"*"}, Kind: "glob"}
	Register("manage.status", statusArgs{pingArgs: all}, status)
	Register("manage.up", all, up)
	Register("manage.down", downArgs{pingArgs: all}, down)
	Register("pillar.show_pillar", pillarArgs{ID: "*"}, showPillar, Offline, ShowsSecrets)
	Register("mine.get", mine.Defaults, mineGet, ShowsSecrets)
	Register("ssh.cmd", commandArgs{Kind: "glob"}, command, CallsHosts)
}

// Seconds is a time limit. Zero is none.
type Seconds float64

// Decode implements [arg.Decoder].
func (s *Seconds) Decode(value data.Value) error {
	if err := arg.Decode((*float64)(s), value); err != nil || !(*s >= 0 && *s < 1e9) {
		return errors.New("must be a number of seconds")
	}
	return nil
}

// Duration returns the limit as a time.Duration.
func (s Seconds) Duration() time.Duration { return clock.Seconds(float64(s)) }

type pingArgs struct {
	Target  Expression `arg:"tgt"`                // The hosts to ask.
	Kind    string     `arg:"tgt_type|expr_form"` // How tgt is read, such as glob, list, nodegroup or compound.
	Timeout Seconds    `arg:"timeout"`            // The seconds that a host has to answer.
	_       struct{}   `inert:"gather_job_timeout"`
}

type statusArgs struct {
	Output bool `arg:"output"` // Has no effect, as in Salt.
	pingArgs
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys"` // Must be False: xssh never edits the roster.
	pingArgs
}

func (a downArgs) Validate() error {
	if a.RemoveKeys {
		return errors.New("xssh does not support removekeys: it has no minion keys, and never edits the roster")
	}
	return nil
}

// status lists the hosts on which the runner answers as up, and the others as down. Those are no failure.
func status(ctx context.Context, env *Env, a statusArgs) (data.Value, error) {
	job := controller.Job{Target: a.Target.As(a.Kind), Function: "test.ping", Rollout: controller.Rollout{Timeout: a.Timeout.Duration()}}
	results, err := env.runStep(ctx, job, false)
	if err == nil {
		err = ctx.Err() // the hosts that were not asked are not down
	}
	if err != nil {
		return nil, err
	}
	answering, silent := new(data.List), new(data.List)
	for _, result := range results {
		if result.Status == controller.OK {
			answering.Append(result.ID)
		} else {
			silent.Append(result.ID)
		}
	}
	return data.NewMap("up", answering, "down", silent), nil
}

// up lists the hosts that answer.
func up(ctx context.Context, env *Env, a pingArgs) (data.Value, error) {
	return hostsThatAre(ctx, env, a, "up")
}

// down lists the hosts that do not answer.
func down(ctx context.Context, env *Env, a downArgs) (data.Value, error) {
	return hostsThatAre(ctx, env, a.pingArgs, "down")
}

func hostsThatAre(ctx context.Context, env *Env, a pingArgs, key string) (data.Value, error) {
	both, err := status(ctx, env, statusArgs{pingArgs: a})
	if err != nil {
		return nil, err
	}
	return both.(*data.Map).Get(key), nil
}

// runStep runs a job as a step of its own. With strict, a host that does not succeed makes it return [ErrFailed].
func (e *Env) runStep(ctx context.Context, job controller.Job, strict bool) ([]controller.Result, error) {
	step, started := Step{ID: e.StepID(job.Function), Function: job.Function, Name: job.Target.Expression, Status: controller.OK}, time.Now()
	if e.Offline {
		return nil, fmt.Errorf("%s needs the hosts, and the run is offline", job.Function)
	}
	c, err := e.Fleet.Controller(ctx)
	if err == nil {
		err = c.CheckCall(job)
	}
	if err == nil {
		job.Hosts, err = c.Pick(ctx, job.Target, false)
	}
	if err != nil {
		return nil, UsageError{err}
	}
	e.Journal.Expect(1)
	results, err := e.Run(ctx, step.ID, job)
	has := func(statuses ...controller.Status) bool {
		return slices.ContainsFunc(results, func(r controller.Result) bool { return slices.Contains(statuses, r.Status) })
	}
	switch {
	case err != nil:
		step.Status, step.Comment = controller.Failed, e.Site.Secrets.Hide(err.Error())
	case strict && has(controller.Failed, controller.Unreachable, controller.Skipped):
		step.Status, err = controller.Failed, ErrFailed
	case has(controller.Changed):
		step.Status = controller.Changed
	}
	step.Hosts, step.Duration = results, time.Since(started)
	e.Journal.End(step)
	return results, err
}

type pillarArgs struct {
	ID        string    `arg:"minion"`            // The id of the host.
	Saltenv   string    `arg:"saltenv,keyword"`   // The environment of the states.
	Pillarenv string    `arg:"pillarenv,keyword"` // The environment of the pillar.
	Grains    *data.Map `arg:"kwargs,extra"`      // Grains to lay over those of the host.
}

// showPillar shows a host's pillar, without connecting.
func showPillar(ctx context.Context, env *Env, a pillarArgs) (data.Value, error) {
	c, err := env.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	pillar, err := c.PillarOf(ctx, data.Target{ID: a.ID, Grains: a.Grains, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv})
	if err != nil {
		return nil, err
	}
	return pillar, nil
}

// mineGet asks hosts for the answer of one of their mine functions.
func mineGet(ctx context.Context, env *Env, a mine.Get) (data.Value, error) {
	c, err := env.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	keywords := data.NewMap("tgt_type", a.TargetType, "roster", a.Roster, "on_error", string(a.OnError))
	return c.Mine(ctx, arg.List{Positional: []data.Value{a.Target, a.Function}, Keywords: keywords}, env.Offline)
}

type commandArgs struct {
	Target   Expression   `arg:"tgt,required"`       // The hosts to run on.
	Function string       `arg:"fun,required"`       // The function, such as test.ping.
	Args     []data.Value `arg:"arg"`                // Its positional arguments, as a list.
	Timeout  Seconds      `arg:"timeout"`            // The seconds to wait for a login, on top of the host's own timeout.
	Kind     string       `arg:"tgt_type|expr_form"` // How tgt is read, such as glob, list, nodegroup or compound.
	Keywords *data.Map    `arg:"kwarg"`              // Its keyword arguments, as a map.
}

// command runs a function on hosts, and returns for each what salt-ssh's client does.
func command(ctx context.Context, env *Env, a commandArgs) (data.Value, error) {
	job := controller.Job{Target: a.Target.As(a.Kind), Function: a.Function, Args: HostArgs(a.Args, a.Keywords)}
	job.LoginGrace = a.Timeout.Duration()
	results, err := env.runStep(ctx, job, true)
	if results == nil {
		return nil, err
	}
	hosts := new(data.Map)
	for _, result := range results {
		code := map[controller.Status]int{controller.Failed: 1, controller.Skipped: 1, controller.Unreachable: 255}[result.Status]
		hosts.Set(result.ID, data.NewMap("id", result.ID, "fun", a.Function, "return", result.Value, "retcode", code))
	}
	return hosts, err
}

var keywordText = regexp.MustCompile(`(?s)^([\pL_][\pL\pN_.-]*)=([^=].*|)$`)

// HostArgs joins an arg list and a kwarg map. As on a minion, an item KEY=VALUE is a keyword, and so are those of a map with __kwarg__.
func HostArgs(items []data.Value, keywords *data.Map) arg.List {
	args := arg.List{Keywords: new(data.Map)}
	for _, item := range items {
		text, _ := item.(string)
		marked, _ := item.(*data.Map)
		switch parts := keywordText.FindStringSubmatch(text); {
		case parts != nil:
			args.Keywords.Set(parts[1], yamlio.ParseArg(parts[2]))
		case data.Truth(marked.Get("__kwarg__")):
			args.Keywords.Update(marked)
			args.Keywords.Delete("__kwarg__")
		default:
			args.Positional = append(args.Positional, item)
		}
	}
	args.Keywords.Update(keywords)
	return args
}
