package saltrun

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller"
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
