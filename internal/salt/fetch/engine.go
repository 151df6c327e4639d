package fetch

import (
	"context"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Engine names a template engine, or is empty for none, which may also be written as false.
type Engine string

// Decode implements [arg.Decoder].
func (e *Engine) Decode(v data.Value) error {
	if !data.Truth(v) {
		*e = ""
		return nil
	}
	return arg.Decode((*string)(e), v)
}

// Use returns what a state does with its source: render it if an engine is named, and otherwise as given.
func (e Engine) Use(otherwise state.Use) state.Use {
	if e != "" {
		return state.Template
	}
	return otherwise
}

// RenderEach renders arguments that are templates themselves, such as paths, in place. Name stands for them in messages.
func (e Engine) RenderEach(ctx context.Context, env *module.Env, name string, variables *data.Map, texts ...*string) (err error) {
	for _, text := range texts {
		if *text, err = (Template{Engine: e}).RenderText(ctx, env, name, *text, variables); err != nil {
			return err
		}
	}
	return nil
}

// Unused warns of a state's unknown keywords if there is no template to read them.
func (e Engine) Unused(s state.State, keywords *data.Map) (warnings []string) {
	if e == "" {
		for name := range keywords.All() {
			warnings = append(warnings, arg.SpecOf(reflect.TypeOf(s)).NoEffect(data.Str(name)))
		}
	}
	return warnings
}
