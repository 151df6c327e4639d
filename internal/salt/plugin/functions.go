package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

func init() {
	module.Register("saltutil.custom_functions", module.ReadsHost, familyArgs{}, customFunctions)
	module.Register("saltutil.custom_grains", module.ReadsHost, struct{}{}, customGrains)
	render.RegisterStage("py", renderPython)
}

type familyArgs struct {
	Family string `arg:"module,required"` // The name that the module loads under.
}

// customFunctions lists the functions of a module in salt://_modules; none, if it declines to load.
func customFunctions(ctx context.Context, env *module.Env, a familyArgs) ([]string, error) {
	h, err := Of(env)
	if err != nil {
		return nil, err
	}
	listed, err := h.do(ctx, env, nil, data.NewMap("do", "list", "kind", Modules, "family", a.Family))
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

// renderPython is the py renderer: the source is a module, and its run returns the data.
func renderPython(ctx context.Context, env *module.Env, source render.Source, input data.Value, _ string) (data.Value, error) {
	h, err := Of(env)
	if err != nil {
		return nil, err
	}
	origin := cmp.Or(source.Name, source.Ref.Path)
	names := data.NewMap("saltenv", source.Ref.Saltenv, "__env__", source.Ref.Saltenv, "sls", source.SLS, "__sls__", source.SLS, "context", source.Vars)
	names.Update(source.Vars)
	program := Source{Kind: "renderers", Name: path.Base(origin), Origin: origin, Text: data.Str(input)}
	return h.do(ctx, env, nil, data.NewMap("do", "render", "source", program, "kwargs", names))
}
