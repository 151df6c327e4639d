package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
)

// Text renders a file template with the named engine, such as "jinja".
func Text(ctx context.Context, env *module.Env, engine string, source Source) (string, error) {
	source = source.withDefaults(env)
	if err := CheckEngine(env, engine); err != nil {
		return "", &diag.Error{Pos: diag.Pos{File: source.Name}, Err: err}
	}
	if engine == "jinja" {
		result, err := runJinja(ctx, env, source, false)
		if err != nil {
			return "", err
		}
		return result.Text, nil
	}
	result, err := stageOf(env, engine)(ctx, env, source, source.Text, "")
	text, ok := result.(string)
	if err == nil && !ok {
		err = diag.Errorf(diag.Pos{File: source.Name}, "the template gave %s, not text", data.TypeName(result))
	}
	return text, err
}

// saltsEngines are the template engines that can be borrowed, as the renderers of their names.
var saltsEngines = []string{"cheetah", "genshi", "mako", "wempy"}

// CheckEngine returns an error unless Text knows the template engine, or can borrow it.
func CheckEngine(env *module.Env, engine string) error {
	switch {
	case !slices.Contains(saltsEngines, engine):
		return checkBuiltinEngine(engine)
	case stageOf(env, engine) == nil:
		return fmt.Errorf("%w%s", checkBuiltinEngine(engine), env.BorrowHint())
	}
	return nil
}

func checkBuiltinEngine(engine string) error {
	if engine == "jinja" || engine == "py" && stages[engine] != nil {
		return nil
	}
	return fmt.Errorf("xssh has no template engine %q%s", engine, diag.Suggest(engine, []string{"jinja"}))
}
