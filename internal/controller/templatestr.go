package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

func init() { command("state.template_str", textArgs{}, applyText, module.CompilesStates) }

type textArgs struct {
	Text data.Value `arg:"tem,required"` // The text of an SLS, without include or exclude.
	runArgs
}

// applyText renders an SLS that is given on the command line, and applies it.
func applyText(ctx context.Context, h *hostRun, a textArgs) (data.Value, error) {
	text, ok := a.Text.(string)
	if !ok {
		return nil, errors.New("state.template_str: the argument was read as data, not text: end it with a newline, or use state.high")
	}
	return returnsOf(h.runStates(ctx, request{runArgs: a.runArgs, data: new(data.Map), text: text}))
}

// renderText returns the declarations of state.template_str.
func renderText(ctx context.Context, env *module.Env, text string) (*data.Map, error) {
	const name = "<template-str>"
	document, err := render.Data(ctx, env, render.Source{Name: name, Text: text})
	if err != nil {
		return nil, err
	}
	declarations, ok := document.Value.(*data.Map)
	if !ok && data.Truth(document.Value) {
		return nil, fmt.Errorf("%s: an SLS must be a map of ids, not %s", name, data.TypeName(document.Value))
	}
	for _, key := range []string{"include", "exclude", "extends"} {
		if declarations.Has(key) {
			return nil, fmt.Errorf("%s: %s works only in an SLS file", document.Pos(declarations.Line(key)), key)
		}
	}
	return declarations.Copy(), nil
}
