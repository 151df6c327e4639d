package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("saltutil.custom_functions", module.ReadsHost, familyArgs{}, customFunctions)
	module.Register("saltutil.custom_grains", module.ReadsHost, struct{}{}, customGrains)
}

type familyArgs struct {
	Family   string `arg:"module,required"` // The name that the module loads under.
	Function string `arg:"function"`        // A function to look for in Salt's module of that name too, with salt_python.
}

// customFunctions lists the functions of a module in salt://_modules; none, if it declines to load.
func customFunctions(ctx context.Context, env *module.Env, a familyArgs) ([]string, error) {
	h, err := Of(env)
	if err != nil {
		return nil, err
	}
	listed, err := h.do(ctx, env, nil, data.NewMap("do", "list", "kind", Modules, "family", a.Family, "function", a.Function))
	if errors.As(err, new(errUnavailable)) {
		return nil, nil
	}
	var names []string
	items, _ := data.Items(listed)
	for _, name := range items {
		names = append(names, a.Family+"."+data.Str(name))
	}
	return names, err
}

// customGrains returns what the modules in salt://_grains find.
func customGrains(ctx context.Context, env *module.Env, _ struct{}) (data.Value, error) {
	h, err := Of(env)
	if err != nil || len(h.Sources(Grains)) == 0 {
		return new(data.Map), err
	}
	found, err := h.do(ctx, env, nil, data.NewMap("do", "grains"))
	if err != nil {
		return nil, fmt.Errorf("the custom grains (%s): %w", h.Sources(Grains)[0].Origin, err)
	}
	// The grains file beats them, as in Salt.
	custom, _ := found.(*data.Map)
	saved, err := grains.Saved(env.Opts)
	for _, key := range saved.Keys() {
		custom.Delete(key)
	}
	return custom, err
}
