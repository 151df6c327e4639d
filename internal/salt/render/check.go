package render

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// CheckSyntax parses a Jinja file template and those that it names, and runs none of them.
func CheckSyntax(ctx context.Context, env *module.Env, source Source) error {
	source = source.withDefaults(env)
	syntax, template, err := syntaxOf(env, source)
	if err != nil {
		return err
	}
	engine := jinja.Engine{Syntax: syntax, Library: library(), Loader: newLoader(ctx, env, source, source.Vars).load}
	return engine.Check(ctx, template)
}

type refusalKey struct{}

// WithoutStages returns a context in which no registered [Stage] runs, as each may start a program.
// What refuse returns for the stage's name is the error of the render.
func WithoutStages(ctx context.Context, refuse func(name string) error) context.Context {
	return context.WithValue(ctx, refusalKey{}, refuse)
}

func refusable(name string, stage Stage) Stage {
	return func(ctx context.Context, env *module.Env, source Source, input data.Value, args string) (data.Value, error) {
		if refuse, ok := ctx.Value(refusalKey{}).(func(string) error); ok {
			return nil, refuse(name)
		}
		return stage(ctx, env, source, input, args)
	}
}
