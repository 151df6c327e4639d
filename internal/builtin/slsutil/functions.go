// Package slsutil is the slsutil.* functions, which are helpers for templates.
package slsutil

import (
	"context"
	"errors"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/cp"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

func init() {
	smart := how{Strategy: "smart", Renderer: "yaml"}
	module.Register("slsutil.update", module.Pure, updateArgs{Recursive: true}, update)
	module.Register("slsutil.merge", module.Pure, mergeArgs{how: smart}, merge)
	module.Register("slsutil.merge_all", module.Pure, mergeAllArgs{how: smart}, mergeAll)
	module.Register("slsutil.renderer", module.Pure, renderArgs{Pipeline: "jinja|yaml", Saltenv: "base"}, Render)
	module.Register("slsutil.boolstr", module.Pure, boolArgs{True: "true", False: "false"}, boolText)
}

// updateArgs are the arguments of slsutil.update.
type updateArgs struct {
	Dest      *data.Map `arg:"dest,required"`    // The map to change.
	Update    *data.Map `arg:"upd,required"`     // The map whose values win.
	Recursive bool      `arg:"recursive_update"` // Merge inner maps instead of replacing them.
	JoinLists bool      `arg:"merge_lists"`      // Join lists instead of replacing them.
}

// update merges one map into another, in place, and returns it.
func update(_ context.Context, _ *module.Env, a updateArgs) (*data.Map, error) {
	if a.Recursive {
		return nested.Update(a.Dest, a.Update, a.JoinLists), nil
	}
	a.Dest.Update(a.Update)
	return a.Dest, nil
}

// how is the options that slsutil.merge and slsutil.merge_all share.
type how struct {
	Strategy  string `arg:"strategy"`    // smart, recurse, overwrite, aggregate, list or none.
	Renderer  string `arg:"renderer"`    // With yamlex, smart means aggregate.
	JoinLists bool   `arg:"merge_lists"` // Join lists instead of replacing them.
}

func (h how) merge(lower *data.Map, uppers ...*data.Map) (*data.Map, error) {
	strategy, err := nested.ParseStrategy(h.Strategy, h.Renderer)
	if err != nil {
		return nil, err
	}
	for _, upper := range uppers {
		if upper == nil {
			return nil, errors.New("it can merge only maps, and one of them is null")
		}
		lower = nested.Merge(data.Clone(lower), upper, strategy, h.JoinLists)
	}
	return lower, nil
}

// mergeArgs are the arguments of slsutil.merge.
type mergeArgs struct {
	Lower *data.Map `arg:"obj_a,required"` // The first map.
	Upper *data.Map `arg:"obj_b,required"` // The map whose values win.
	how
}

// merge returns one map laid over a copy of another.
func merge(_ context.Context, _ *module.Env, a mergeArgs) (*data.Map, error) {
	return a.merge(a.Lower, a.Upper)
}

// mergeAllArgs are the arguments of slsutil.merge_all.
type mergeAllArgs struct {
	Maps []*data.Map `arg:"lst,required"` // The maps; later ones win.
	how
}

// mergeAll returns several maps laid over one another.
func mergeAll(_ context.Context, _ *module.Env, a mergeAllArgs) (*data.Map, error) {
	return a.merge(new(data.Map), a.Maps...)
}

// renderArgs are the arguments of slsutil.renderer.
type renderArgs struct {
	Path     string    `arg:"path"`             // The file to render: a URL, or a path on the host.
	Text     string    `arg:"string"`           // The text to render, in place of a file.
	Pipeline string    `arg:"default_renderer"` // The renderers to use if there is no #! line.
	Saltenv  string    `arg:"saltenv,keyword"`  // The environment of the file and its imports.
	SLS      string    `arg:"sls,keyword"`      // The template's sls variable.
	Context  *data.Map `arg:"context,keyword"`  // Variables for the template.
	Vars     *data.Map `arg:"kwargs,extra"`     // More variables.
}

// Render returns what a file or text renders to.
func Render(ctx context.Context, env *module.Env, a renderArgs) (data.Value, error) {
	if (a.Path == "") == (a.Text == "") {
		return nil, errors.New("give either path or string")
	}
	vars := a.Vars.Copy()
	vars.Update(a.Context)
	from := render.Source{Ref: fileserver.Ref{Saltenv: a.Saltenv}, Name: ":string:", Text: a.Text, SLS: a.SLS, Pipeline: a.Pipeline, Vars: vars}
	if a.Path != "" {
		if ref, ok := fileserver.ParseURL(a.Path, a.Saltenv); ok {
			from.Ref, from.Name = ref, ref.Path
		} else if from.Name = fetch.Redact(a.Path); env.Host != nil {
			// A host's file is never run as a template on the controller.
			return env.Host(ctx, "slsutil.renderer", arg.List{Keywords: data.NewMap(
				"path", a.Path, "default_renderer", a.Pipeline, "saltenv", a.Saltenv, "sls", a.SLS, "context", vars)})
		}
		text, err := cp.Read(ctx, env, cp.FileArgs{Path: a.Path, EnvArgs: cp.EnvArgs{Saltenv: a.Saltenv}})
		if err != nil {
			return nil, err
		}
		// Formulas probe for optional files this way.
		content, _ := text.(string)
		from.Text = textenc.Decode(content)
	}
	read := func(context.Context) (string, error) { return from.Text, nil }
	if err := fetch.RefuseSlips(ctx, env, arg.SpecOf(reflect.TypeOf(a)), a.Vars, from.Ref, read); err != nil && from.Text != "" {
		return nil, err
	}
	document, err := render.Data(ctx, env, from)
	if err != nil {
		return nil, err
	}
	return document.Value, nil
}

// boolArgs are the arguments of slsutil.boolstr.
type boolArgs struct {
	Value data.Value `arg:"value,required"` // The value to test.
	True  data.Value `arg:"true"`           // What to return if it is true.
	False data.Value `arg:"false"`          // What to return if it is not.
}

// boolText returns one of two words for the truth of a value.
func boolText(_ context.Context, _ *module.Env, a boolArgs) (data.Value, error) {
	if data.Truth(a.Value) {
		return a.True, nil
	}
	return a.False, nil
}
