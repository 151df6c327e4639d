package plugin

import (
	"cmp"
	"context"
	"path"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

func init() { render.RegisterStage("py", renderPython) }

// renderPython is the py renderer: the source is a module, and its run returns the data.
func renderPython(ctx context.Context, env *module.Env, source render.Source, input data.Value, _ string) (data.Value, error) {
	h, err := Of(env)
	if err != nil {
		return nil, err
	}
	origin := cmp.Or(source.Name, source.Ref.Path)
	names := data.NewMap("saltenv", source.Ref.Saltenv, "__env__", source.Ref.Saltenv, "sls", source.SLS, "__sls__", source.SLS, "context", source.Vars)
	names.Update(source.Vars)
	program := Source{Kind: Renderers, Name: path.Base(origin), Origin: origin, Text: data.Str(input)}
	return h.do(ctx, env, nil, data.NewMap("do", "render", "source", program, "kwargs", names))
}

// Renderer implements [render.Extension].
func (h *Host) Renderer(name string, isBuiltin bool) render.Stage {
	own := h.Offers(Renderers, name+".render")
	if !own && (isBuiltin || !h.loan.offers(Renderers, name+".render")) {
		return nil
	}
	return func(ctx context.Context, env *module.Env, source render.Source, input data.Value, args string) (data.Value, error) {
		keywords := data.NewMap("tmplpath", source.Name)
		if info, err := env.Files.Stat(ctx, source.Ref); err == nil && info.Origin != "" {
			keywords.Set("tmplpath", info.Origin)
		}
		if args != "" {
			keywords.Set("argline", args)
		}
		if source.Vars.Len() > 0 {
			keywords.Set("context", source.Vars)
		}
		result, err := h.do(ctx, env, nil, data.NewMap("do", "call", "kind", Renderers, "family", name, "function", "render", "borrowed", !own,
			"args", data.NewList(input, source.Ref.Saltenv, source.SLS), "kwargs", keywords))
		if !own {
			noteBorrowed(ctx, "#!"+name)
			err = fromSalt("the renderer "+name, err)
		}
		if err != nil {
			return nil, &diag.Error{Pos: diag.Pos{File: source.Name}, Err: err}
		}
		return result, nil
	}
}

// renderText answers salt.utils.templates and the renderers that Python calls.
func renderText(ctx context.Context, env *module.Env, how string, request *data.Map) (data.Value, error) {
	source := render.Source{SLS: request.Text("sls"), Vars: request.Map("vars")}
	source.Ref.Saltenv, source.Ref.Path = request.Text("saltenv"), request.Text("path")
	if request.Has("template") {
		source.Text = request.Text("input")
		return render.Text(ctx, env, how, source)
	}
	return render.Step(ctx, env, how, source, request.Get("input"), request.Text("args"))
}
