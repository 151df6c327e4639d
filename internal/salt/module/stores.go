package module

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/secret"
)

// Stores answers the [ReadsStore] functions, and adds what it reveals to env.Secrets.
type Stores func(ctx context.Context, env *Env, function string, args arg.List) (data.Value, error)

// StoreAnswer is what the controller sends a host for a [ReadsStore] function: the value, and which texts in it are secret.
func StoreAnswer(value data.Value, secrets *secret.Set) *data.Map {
	return data.NewMap("value", value, "secrets", secrets.SpelledOut(value))
}

func (e *Env) readStore(ctx context.Context, function string, args arg.List) (data.Value, error) {
	if e.Stores != nil {
		value, err := e.Stores(ctx, e, function, args)
		return value, naming(function, err)
	}
	if e.Controller == nil {
		return nil, naming(function, ErrNoController)
	}
	reply, err := e.Controller(ctx, function, args)
	answer, _ := reply.(*data.Map)
	e.Secrets.AddAll(answer.Get("secrets"))
	return answer.Get("value"), naming(function, err)
}
