package fetch

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
)

// Variables is a map of template variables, of which any empty value means none.
type Variables struct{ *data.Map }

// Decode implements [arg.Decoder].
func (m *Variables) Decode(v data.Value) error {
	if !data.Truth(v) {
		return nil
	}
	return arg.Decode(&m.Map, v)
}

// Template is the arguments that say how a source is rendered. States embed it.
type Template struct {
	Engine   Engine    `arg:"template,keyword"` // The template engine to render with, such as jinja.
	Context  Variables `arg:"context,keyword"`  // Variables for the template; they beat defaults.
	Defaults Variables `arg:"defaults,keyword"` // Default variables for the template.
}

// Render returns a file's text, rendered if an engine is named. The state's
// own variables, such as name, may be nil; defaults and context beat them.
// Binary data passes through, so that a tree of templates may hold images.
func (t Template) Render(ctx context.Context, f *File, own *data.Map) (string, error) {
	text, err := f.Text(ctx)
	if err != nil || t.Engine == "" || isBinary(text) {
		return text, err
	}
	return t.render(ctx, f.env, render.Source{Ref: f.Ref, Name: cmp.Or(f.Ref.Path, f.String()), Text: text}, own)
}

func isBinary(text string) bool { return !utf8.ValidString(text) && textdiff.IsBinary(text) }

// RenderText is Render for text that is in no file. Name stands for it in messages.
func (t Template) RenderText(ctx context.Context, env *module.Env, name, text string, own *data.Map) (string, error) {
	if t.Engine == "" {
		return text, nil
	}
	return t.render(ctx, env, render.Source{Name: name, Text: text}, own)
}

func (t Template) render(ctx context.Context, env *module.Env, template render.Source, own *data.Map) (string, error) {
	if t.Engine != "jinja" && !env.Secrets.Empty() {
		secret.NoteRead(ctx) // what another engine reads cannot be followed
	}
	template = t.complete(env, template, own)
	return state.Once(ctx, rendering{template.Ref, template.Name, template.Text, own.Text("name")}, func() (string, error) {
		return render.Text(ctx, env, string(t.Engine), template)
	})
}

// complete gives a template its saltenv and its variables.
func (t Template) complete(env *module.Env, template render.Source, own *data.Map) render.Source {
	if template.Ref.Saltenv == "" {
		template.Ref = fileserver.Ref{Saltenv: cmp.Or(env.Saltenv, "base")}
	}
	variables := data.MakeMap(own.Len() + t.Defaults.Len() + t.Context.Len())
	variables.Update(own)
	variables.Update(t.Defaults.Map)
	variables.Update(t.Context.Map)
	// A template may change its variables, and the same state may be planned again.
	for name, value := range variables.All() {
		variables.Set(name, data.Clone(value))
	}
	template.Vars = variables
	return template
}

// rendering tells one state's templates apart.
type rendering struct {
	ref                     fileserver.Ref
	name, text, destination string
}
