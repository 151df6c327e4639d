package plugin

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// answer serves what Python asks while it works on a request.
func (h *Host) answer(ctx context.Context, env *module.Env, what string, args []data.Value) (data.Value, error) {
	args = append(args, nil, nil, nil, nil)
	name := data.Str(args[0])
	positional, _ := data.Items(args[1])
	keywords, _ := args[2].(*data.Map)
	switch what {
	case "where":
		// Salt's functions call each other directly, so that their objects and exceptions pass unchanged.
		if env.Host == nil && module.Lookup(name) == nil && !h.Offers(Modules, name) && h.loan != nil {
			return "salt", nil
		}
		return env.Has(ctx, name), nil
	case "refuses":
		f := module.Lookup(name)
		return f != nil && env.Host == nil && !h.Offers(Modules, name) && bind(f.Defaults, arg.List{Positional: positional, Keywords: keywords}) != nil, nil
	case "library":
		if h.loan != nil {
			return h.loan.ask(Question(name), data.Str(args[1]))
		}
	case "render":
		request, _ := args[1].(*data.Map)
		return renderText(ctx, env, name, request)
	case "has_builtin":
		return module.Lookup(name) != nil, nil
	case "call_builtin":
		plain := *env
		plain.Custom = nil
		return h.answer(ctx, &plain, "call", args)
	case "call":
		// A command that a module runs may fail without failing the module.
		ctx, _ := module.TrackFailure(ctx)
		return env.Call(ctx, name, arg.List{Positional: positional, Keywords: keywords})
	case "functions":
		return data.From(module.Names()), nil
	case "where_state":
		if state.Lookup(name) == nil && !h.Offers(States, name) && h.loan != nil {
			return "salt", nil
		}
		return state.Find(env, name) != nil, nil
	case "state":
		asked := *env
		asked.Test = data.Truth(args[3])
		return runState(ctx, &asked, name, positional, keywords)
	case "states":
		return data.From(state.Names()), nil
	case "grain":
		return env.Grains.Get(name), nil
	case "traverse":
		if value, ok := nested.Get(args[0], data.Str(args[1]), data.Str(args[2])); ok {
			return data.NewList(value), nil
		}
		return nil, nil
	case "yaml_load":
		return yamlio.Load("the YAML", name, yamlio.Salt)
	case "yaml_dump":
		flow := map[data.Value]yamlio.Flow{nil: yamlio.LeafsOnly, true: yamlio.Inline, false: yamlio.Block}[args[1]]
		return yamlio.Dump(args[0], yamlio.Style{Flow: flow, AllowUnicode: true})
	case "log":
		// Python's levels go up in tens from DEBUG = 10, and slog's in fours from -4.
		level, _ := args[0].(int64)
		env.Log.Log(ctx, slog.Level((level-20)*4/10), data.Str(args[1]))
		return nil, nil
	}
	return nil, fmt.Errorf("unknown request %q", what)
}
