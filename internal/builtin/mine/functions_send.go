package mine

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("mine.send", module.ChangesHost, sendArgs{}, send)
	module.Register(carrier, module.ChangesHost, updateArgs{}, update, module.HostMayCall)
	module.Register("mine.delete", module.ChangesHost, deleteArgs{}, deleteOne, module.NoPillar)
	module.Register("mine.flush", module.ChangesHost, struct{}{}, flush, module.NoPillar)
}

// carrier is the name under which a host gives the controller a [Change].
const carrier = "mine.update"

// Change is what a host tells the controller of its own mine. It holds values, and names nothing to run.
type Change struct {
	Clear   bool      `arg:"clear"`
	Delete  []string  `arg:"delete"`
	Answers *data.Map `arg:"answers"`
	Grains  *data.Map `arg:"grains"` // as they are now, less the costly ones
}

func (c Change) tell(ctx context.Context, env *module.Env) (bool, error) {
	if env.Controller == nil {
		return false, module.ErrNoController
	}
	grains := new(data.Map)
	for _, key := range env.Grains.Keys() {
		if !env.Grains.IsLazy(key) {
			grains.Set(key, data.Clone(env.Grains.Get(key)))
		}
	}
	fields := data.NewMap("clear", c.Clear, "delete", c.Delete, "answers", c.Answers.Copy(), "grains", grains)
	_, err := env.Controller(ctx, carrier, arg.List{Keywords: fields})
	return err == nil, err
}

type sendArgs struct {
	Name     string       `arg:"name|func,required"` // The name to offer the answer under, which is also the function unless mine_function is given.
	Args     []data.Value `arg:"args,rest"`          // The function's positional arguments.
	Keywords *data.Map    `arg:"kwargs,extra"`       // Its keyword arguments, and mine_function.
}

// send calls a function, and has the controller keep the answer for mine.get. A name in mine_functions is still asked afresh.
func send(ctx context.Context, env *module.Env, a sendArgs) (bool, error) {
	answer, err := answerOf(ctx, env, a.Name, arg.List{Positional: a.Args, Keywords: a.Keywords.Copy()})
	if err != nil {
		return false, err
	}
	return Change{Answers: data.NewMap(a.Name, answer)}.tell(ctx, env)
}

type updateArgs struct {
	Clear     bool       `arg:"clear"`          // Also drop all that the host has sent before.
	Functions data.Value `arg:"mine_functions"` // Further answers to send: a map as in mine_functions, or a list of functions.
}

// update makes the next mine.get of this run ask the host again, with its grains as they are now.
func update(ctx context.Context, env *module.Env, a updateArgs) (bool, error) {
	entries, isMap := a.Functions.(*data.Map)
	if !isMap && a.Functions != nil {
		var names []string
		if err := arg.Decode(&names, a.Functions); err != nil {
			return false, fmt.Errorf("mine_functions %w", err)
		}
		entries = new(data.Map)
		for _, name := range names {
			entries.Set(name, nil)
		}
	}
	change := Change{Clear: a.Clear, Answers: new(data.Map)}
	for name, entry := range entries.All() {
		answer, err := answerOf(ctx, env, data.Str(name), module.ArgsOf(entry))
		if err != nil {
			return false, err
		}
		change.Answers.Set(data.Str(name), answer)
	}
	return change.tell(ctx, env)
}

type deleteArgs struct {
	Name string `arg:"fun,required"` // The name that it was sent under.
}

// deleteOne drops an answer that the host has sent.
func deleteOne(ctx context.Context, env *module.Env, a deleteArgs) (bool, error) {
	return Change{Delete: []string{a.Name}}.tell(ctx, env)
}

// flush drops all the answers that the host has sent.
func flush(ctx context.Context, env *module.Env, _ struct{}) (bool, error) {
	return Change{Clear: true}.tell(ctx, env)
}

func answerOf(ctx context.Context, env *module.Env, name string, args arg.List) (data.Value, error) {
	tracked, failed := module.TrackFailure(ctx)
	answer, err := Answer(tracked, env, name, args)
	if err == nil && failed() {
		return nil, fmt.Errorf("%s has failed, so its answer is not sent", name)
	}
	return answer, err
}

// Answer calls a mine function. The keyword mine_function, which it takes out of args, makes the name an alias.
func Answer(ctx context.Context, env *module.Env, name string, args arg.List) (data.Value, error) {
	if args.Keywords.Has("allow_tgt") {
		return nil, errors.New("xssh does not support allow_tgt in mine_functions")
	}
	if function := args.Keywords.Text("mine_function"); args.Keywords.Delete("mine_function") {
		name = function
	}
	return env.Call(ctx, name, module.AsTyped(name, args))
}
