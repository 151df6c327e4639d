package engine

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/cmd"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// conditionOptions are the arguments of a state that also apply to the commands of its unless and onlyif.
var conditionOptions = []string{"cwd", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"}

// condition is an item of unless or onlyif: a command, a call, or neither.
type condition struct {
	command arg.Opt[string]
	call    *data.Map // fun, args, get_return and keywords
}

func (c condition) idle() bool { return !c.command.Set && c.call == nil }

func (n *node) readConditions(env *module.Env, name string) []condition {
	value, ok := n.Low.Lookup(name)
	if !ok {
		return nil
	}
	items, ok := data.Items(value)
	if !ok {
		items = []data.Value{value}
	}
	conditions := make([]condition, len(items))
	for i, item := range items {
		switch item := item.(type) {
		case string:
			conditions[i].command = arg.Some(item)
		case *data.Map:
			if !item.Has("fun") {
				n.fault(fmt.Errorf(`a map in %s needs "fun"; if it is a command with a colon, put it in quotes`, name))
				continue
			}
			conditions[i].call = item
			n.fault(needFunction(env, item.Text("fun")))
			n.fault(checkSlots(env, slotsIn(item)))
		default:
			n.warn("%s holds %s, which never stops a state, as in Salt; a command goes in quotes", name, data.Repr(item))
		}
	}
	return conditions
}

// startError is the failure of a condition's command to start.
type startError struct{ error }

func (c condition) holds(ctx context.Context, env *module.Env, n *node) (bool, error) {
	if c.call != nil {
		return callHolds(ctx, env, c.call)
	}
	var excluded []string
	if err := arg.Decode(&excluded, n.Low.Get("cmd_opts_exclude")); err != nil {
		return false, fmt.Errorf(`the argument "cmd_opts_exclude" %w`, err)
	}
	given := new(data.Map)
	for _, name := range conditionOptions {
		if value := n.Low.Get(name); value != nil && !slices.Contains(excluded, name) {
			given.Set(name, value)
		}
	}
	given, err := fillSlots(ctx, env, given)
	if err != nil {
		return false, err
	}
	options := cmd.DefaultOptions()
	if _, err := arg.Bind(&options, arg.List{Keywords: given}); err != nil {
		return false, err
	}
	out, err := options.RunLine(ctx, c.command.Value)
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case err != nil:
		return false, startError{err}
	}
	return out.Retcode == 0, nil
}

func callHolds(ctx context.Context, env *module.Env, call *data.Map) (bool, error) {
	keywords, err := fillSlots(ctx, env, data.Clone(call))
	if err != nil {
		return false, err
	}
	args := arg.List{Keywords: keywords}
	if err := arg.Decode(&args.Positional, keywords.Get("args")); err != nil {
		return false, err
	}
	for _, own := range []string{"fun", "args", "get_return"} {
		keywords.Delete(own)
	}
	ctx, failed := module.TrackFailure(ctx)
	value, err := env.Call(ctx, call.Text("fun"), args)
	if path := call.Text("get_return"); path != "" {
		value, _ = nested.Get(value, path, ":")
	}
	return data.Truth(value) && !failed(), err
}

// excuse returns the result of a state that its conditions hold back, or nil if it is to run.
func (n *node) excuse(ctx context.Context, env *module.Env) (*result, error) {
	var reasons, warnings []string
	for _, c := range n.onlyif {
		if c.idle() {
			break
		}
		holds, err := c.holds(ctx, env, n)
		if start, ok := err.(startError); ok { //nolint:errorlint // never wrapped
			reasons = append(reasons, "onlyif could not run: "+start.Error())
			break
		} else if err != nil {
			return nil, fmt.Errorf("onlyif: %w", err)
		}
		if !holds {
			reasons = append(reasons, "onlyif condition is false")
			break
		}
	}
	allHold := false
	for _, c := range n.unless {
		if allHold = false; c.idle() {
			continue
		}
		holds, err := c.holds(ctx, env, n)
		if start, ok := err.(startError); ok { //nolint:errorlint // never wrapped
			// Salt skips the state. But a dry run has not made the user or folder that a real one would have.
			holds = !env.EarlierPending
			warnings = append(warnings, "unless could not run, and counts as true, as in Salt: "+start.Error())
		} else if err != nil {
			return nil, fmt.Errorf("unless: %w", err)
		}
		if allHold = holds; !holds {
			break
		}
	}
	if allHold {
		reasons = append(reasons, "unless condition is true")
	}
	missing := func(path string) bool { _, err := os.Stat(path); return err != nil }
	if n.creates != nil && !slices.ContainsFunc(n.creates, missing) {
		reasons = append(reasons, "all that it creates exists")
	}
	if reasons == nil {
		return nil, nil
	}
	excused := skipped(reasons...)
	excused.excused, excused.Warnings = true, warnings
	return &excused, nil
}

// verify lets check_cmd have the last word on whether a state succeeded.
func (n *node) verify(ctx context.Context, r *result) {
	// A command cannot judge changes that were not made.
	if len(n.checkCmd) == 0 || r.Outcome == state.Pending {
		return
	}
	for _, line := range n.checkCmd {
		out, err := cmd.DefaultOptions().RunLine(ctx, line)
		if err == nil && out.Retcode != 0 {
			err = fmt.Errorf("%q exited with status %d\n%s", line, out.Retcode, joinLines(out.Stdout, out.Stderr))
		}
		if err != nil {
			r.Outcome, r.Comment = state.Failed, joinLines(r.Comment, "check_cmd failed: "+err.Error())
			return
		}
	}
	r.Outcome, r.Comment = state.Succeeded, joinLines(r.Comment, "check_cmd passed")
}
