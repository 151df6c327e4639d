package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/cmd"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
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
	value := n.Low.Get(name)
	if value == nil {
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
			call, err := callOf(item)
			if n.fault(err); err == nil {
				n.checkCall(env, call)
			}
			n.checkSlots(env, slotsIn(item))
		default:
			n.warn("%s holds %s, which never stops a state, as in Salt; a command goes in quotes", name, data.Repr(item))
		}
	}
	return conditions
}

func (c condition) holds(ctx context.Context, env *module.Env, n *node) (bool, error) {
	ctx = cmd.AsCondition(ctx)
	if c.call != nil {
		return callHolds(ctx, env, c.call)
	}
	var excluded []string
	if err := arg.Decode(&excluded, n.Low.Get("cmd_opts_exclude")); err != nil {
		return false, fmt.Errorf(`the argument "cmd_opts_exclude" %w`, err)
	}
	if !n.function.Is(state.CommandShell) && n.function.Spec().Takes("shell") {
		excluded = append(excluded, "shell") // such as an account's login shell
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
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	return out.Retcode == 0, err
}

// callOf reads a condition that is a map.
func callOf(item *data.Map) (state.Call, error) {
	call := state.Call{Function: item.Text("fun"), Args: arg.List{Keywords: item.Copy()}}
	for _, own := range []string{"fun", "args", "get_return"} {
		call.Args.Keywords.Delete(own)
	}
	if err := arg.Decode(&call.Args.Positional, item.Get("args")); err != nil {
		return call, fmt.Errorf("args %w", err)
	}
	return call, nil
}

func callHolds(ctx context.Context, env *module.Env, item *data.Map) (bool, error) {
	filled, err := fillSlots(ctx, env, data.Clone(item))
	if err != nil {
		return false, err
	}
	call, err := callOf(filled)
	if err != nil {
		return false, err
	}
	ctx, failed := module.TrackFailure(ctx)
	value, err := env.Call(ctx, call.Function, call.Args)
	if path := item.Text("get_return"); path != "" {
		value, _ = nested.Get(value, path, ":")
	}
	return data.Truth(value) && !failed(), err
}

// mayRunLater reports whether a condition lacks a folder, user or shell that an earlier state of this dry run may make.
func mayRunLater(env *module.Env, err error) bool {
	return env.EarlierPending && (errors.Is(err, shell.ErrNoDir) || state.IsLacking(err))
}

// excuse returns the result of a state that its conditions hold back, or nil if it is to run.
func (n *node) excuse(ctx context.Context, env *module.Env) (*result, error) {
	var reasons, warnings []string
	for _, c := range n.onlyif {
		if c.idle() {
			break
		}
		holds, err := c.holds(ctx, env, n)
		if errors.Is(err, shell.ErrNoDir) {
			reasons = append(reasons, "onlyif could not run: "+err.Error())
			break
		}
		if mayRunLater(env, err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("onlyif could not run: %w", err)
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
		switch {
		case mayRunLater(env, err):
			holds = false
		case errors.Is(err, shell.ErrNoDir):
			holds, warnings = true, append(warnings, "unless could not run, and counts as true, as in Salt: "+err.Error())
		case err != nil:
			return nil, fmt.Errorf("unless could not run: %w", err)
		}
		if allHold = holds; !holds {
			break
		}
	}
	if allHold {
		reasons = append(reasons, "unless condition is true")
	}
	if exist, err := allExist(n.creates); err != nil && reasons == nil {
		return nil, fmt.Errorf("creates: %w", err)
	} else if exist {
		reasons = append(reasons, "every path in creates exists")
	}
	if reasons == nil {
		return nil, nil
	}
	excused := skipped(reasons...)
	excused.excused, excused.Warnings = true, warnings
	return &excused, nil
}

func allExist(paths []string) (bool, error) {
	for _, path := range paths {
		if info, err := hostfs.Stat(path, true); info == nil {
			return false, err
		}
	}
	return paths != nil, nil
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
