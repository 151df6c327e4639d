package controller

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// action is a job's function with its arguments bound. It may return both a value and an error.
type action func(context.Context, *hostRun) (data.Value, error)

// binder is the [module.Function.Command] of the controller's own functions.
type binder func(arg.List) (action, error)

// command registers a function that only the command line can call.
func command[A any](name string, defaults A, body func(context.Context, *hostRun, A) (data.Value, error), traits ...module.Traits) {
	module.Declare(name, defaults, body, traits...).Command = binder(func(args arg.List) (action, error) {
		bound := defaults
		if _, err := arg.Bind(&bound, args); err != nil {
			if params := arg.SpecOf(reflect.TypeFor[A]()).Params; len(args.Positional) > 1 && len(params) > 0 && params[0].Name == "mods" {
				return nil, fmt.Errorf("%s: %w; join SLS names with commas", name, err)
			}
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if validator, ok := any(bound).(state.Validator); ok {
			if err := validator.Validate(); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		return func(ctx context.Context, h *hostRun) (data.Value, error) { return body(ctx, h, bound) }, nil
	})
}

func (r *jobRun) chooseAction() (action, error) {
	if err := r.refusePlaceholders(); err != nil {
		return nil, err
	}
	return r.bindAction()
}

func (r *jobRun) bindAction() (action, error) {
	name := r.job.Function
	switch {
	case r.job.Copy != nil:
		return r.job.Copy.run, errors.Join(r.checkCopy(), r.checkUndo())
	case r.job.Command != "":
		return runRaw, r.checkUndo()
	case r.function == nil && !r.site.Plugins.Claims(name):
		return nil, r.unknownFunction()
	case r.job.Offline && !r.function.WorksOffline():
		return nil, fmt.Errorf("%s needs the hosts, so it cannot run --offline", name)
	}
	if err := errors.Join(r.checkStream(), r.refuseDryRun(), r.checkUndo(), r.checkEnvironments()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if r.function != nil && r.function.Command != nil {
		return r.function.Command.(binder)(r.job.Args)
	}
	s, args, err := takeScope(name, module.AsTyped(name, r.job.Args))
	return func(ctx context.Context, h *hostRun) (data.Value, error) { return h.callFunction(ctx, name, args, s) }, err
}

// CheckCall finds what is wrong with a job's function and its arguments, and runs nothing.
func (c *Controller) CheckCall(job Job) error {
	r := &jobRun{Controller: c, job: job, function: module.Lookup(job.Function)}
	if _, err := r.bindAction(); err != nil {
		return err
	}
	if r.function == nil || r.function.Command != nil || c.site.Plugins.Claims(job.Function) || c.site.Salt != nil {
		return nil // only the host can tell
	}
	_, args, err := takeScope(job.Function, module.AsTyped(job.Function, job.Args))
	if err == nil {
		_, err = r.function.Bind(reflect.New(reflect.TypeOf(r.function.Defaults)).Interface(), args)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", job.Function, err)
	}
	return nil
}
