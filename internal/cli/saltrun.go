package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/history"
	"github.com/xssh/xssh/internal/controller"
	_ "github.com/xssh/xssh/internal/controller/orchestrate" // state.orchestrate and its steps
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
)

// runFunction is xssh --run. It returns exitUsage with any error that came before the function was called.
func (in invocation) runFunction(ctx context.Context, abort <-chan struct{}) (_ int, err error) {
	started := time.Now()
	if len(in.flags.words) == 0 {
		return exitUsage, fmt.Errorf("name a function after --run: %s, or one in salt://_runners", strings.Join(saltrun.Names(), ", "))
	}
	if err := in.checkReportPaths(); err != nil {
		return exitUsage, err
	}
	cfg, warnings, err := in.loadConfig()
	if err != nil {
		return exitUsage, err
	}
	show := &stepDisplay{display: display{in: in, name: in.flags.words[0]}}
	if err := cfg.Decode(&show.settings); err != nil {
		return exitUsage, err
	}
	if show.logs, err = newLogSink(show.settings, show.log); err != nil {
		return exitUsage, err
	}
	defer func() { err = show.logs.secrets.HideInError(err) }()
	args, err := functionArgs(in.flags.words[1:], show.settings.NoParse)
	if err != nil {
		return exitUsage, err
	}
	if saltrun.Lookup(show.name).Is(saltrun.RunsStates) && args.Keywords.Get("test") == false {
		cfg.Opts.Set("test", false) // it overrules the config for the steps too
	}
	env := &saltrun.Env{Config: cfg, Log: show.logs.logger(), Journal: &saltrun.Journal{Observer: show}, Offline: in.flags.offline, Abort: abort}
	var past *history.Writer
	if !saltrun.Lookup(show.name).Is(saltrun.ConfigOnly) {
		if env.Site, err = show.openSite(ctx, cfg, warnings, args); err != nil {
			return exitUsage, err
		}
		defer env.Site.Close()
		if past, err = history.NewWriter(env.Site); err != nil {
			return exitUsage, err
		}
		env.Fleet = &saltrun.Fleet{Open: func(ctx context.Context) (*controller.Controller, error) {
			return controller.New(ctx, env.Site, controller.Options{IdleConns: controller.MostIdleConns(), History: past})
		}}
		defer env.Fleet.Close()
	}
	function, call, err := in.bindFunction(env, args)
	if err != nil {
		return exitUsage, err
	}
	if function.Is(saltrun.ShowsPastRun) {
		return show.replay(ctx, env, call)
	}
	id, err := show.settings.jobID()
	if err != nil {
		return exitUsage, err
	}
	if err := show.open(function); err != nil {
		return exitUsage, err
	}
	if function.Is(saltrun.RunsStates) {
		show.keep = beginOrchestration(ctx, past, env.Site, controller.Job{ID: id, Function: show.name, Args: args})
	}
	value, err := call(ctx, env)
	return show.conclude(env, function, value, err, started)
}

func (in invocation) bindFunction(env *saltrun.Env, args arg.List) (*saltrun.Function, saltrun.Call, error) {
	function, err := env.Find(in.flags.words[0])
	switch {
	case err != nil:
		return nil, nil, err
	case in.flags.strict && !function.Is(saltrun.ReportsWarnings):
		return nil, nil, errors.New("--strict is only for state.check")
	case in.flags.offline && function.Defaults != nil && !function.Is(saltrun.Offline|saltrun.ConfigOnly):
		return nil, nil, fmt.Errorf("%s needs the hosts, so it cannot run --offline", function.Name)
	case placeholder.Wanted(env.Config.Opts) && !function.Is(saltrun.Offline|saltrun.ConfigOnly) &&
		(!function.Is(saltrun.Predicts) || !module.AsksForDryRun("test", args.Keywords.Get("test"))):
		return nil, nil, fmt.Errorf("--no-decrypt cannot be used with --run %s, unless that is a dry run with test=True", function.Name)
	}
	env.Strict = in.flags.strict
	call, err := function.Bind(args)
	return function, call, err
}
