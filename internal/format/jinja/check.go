package jinja

import (
	"context"
	"errors"
)

// syntaxError marks a fault of a template's text, which no variable can mend.
type syntaxError struct{ error }

// IsSyntaxError reports whether a render failed because a template does not parse.
func IsSyntaxError(err error) bool { return errors.As(err, new(syntaxError)) }

// Check parses a template without running it, and with it every template that it names outright,
// in whichever branch. One that cannot be loaded is passed over, since that branch may never run.
func (e *Engine) Check(ctx context.Context, source Source) (err error) {
	r := e.newRun(ctx, source)
	defer r.recoverFault(&err)
	r.compile(r.unit)
	r.checkNamed()
	return nil
}

// namedTemplate is an import, include or extends whose name is a literal.
type namedTemplate struct {
	name string
	line int
}

func (r *run) checkNamed() {
	if r.Loader == nil {
		return
	}
	for _, named := range r.unit.refs.named {
		source, err := r.Loader(named.name, r.unit.Name)
		if err != nil || r.loaded[source.Name] != nil {
			continue
		}
		r.line = named.line
		r.enter(r.unitOf(source, "loaded"), "loaded")
		r.checkNamed()
		r.leave()
	}
}
