package render

import (
	"context"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/render/filters"
)

var library = sync.OnceValue(func() *jinja.Library {
	l := filters.Library()
	l.Filters["load_yaml"], l.Filters["load_json"] = loadFilter("load_yaml"), loadFilter("json")
	return l
})

// A template can start another render, through slsutil.renderer or state.show_sls.
const maxDepth = 16

type depthKey struct{}

// runJinja renders a template. One whose output is parsed as data, or that belongs to an SLS, is told where it is.
func runJinja(ctx context.Context, env *module.Env, source Source, asData bool) (*jinja.Result, error) {
	syntax, template, err := syntaxOf(env, source)
	if err != nil {
		return nil, err
	}
	depth, _ := ctx.Value(depthKey{}).(int)
	if depth >= maxDepth {
		return nil, diag.Errorf(diag.Pos{File: source.Name}, "templates render one another more than %d deep", maxDepth)
	}
	ctx = context.WithValue(ctx, depthKey{}, depth+1)
	// A command that fails in a template is no failure of the function that rendered it.
	ctx, _ = module.TrackFailure(ctx)
	h := newHost(ctx, env)
	vars := h.variables(source, asData || source.SLS != "")
	engine := &h.engine
	engine.Syntax, engine.Loader = syntax, newLoader(ctx, env, source, vars).load
	engine.AllowUndefined, engine.Unmapped = data.Truth(env.Opts.Get("allow_undefined")), !asData
	var result *jinja.Result
	if placeholder.Wanted(env.Opts) {
		result, err = withPlaceholders(ctx, engine, template, vars, env.Pillar)
	} else {
		result, err = engine.Render(ctx, template, vars)
	}
	// Jinja drops the last newline, and Salt puts one back.
	if err == nil && strings.HasSuffix(source.Text, "\n") {
		result.Text += "\n"
	}
	return result, err
}

// syntaxOf applies the config and the template's #jinja2: line, and returns the template without that line.
func syntaxOf(env *module.Env, source Source) (jinja.Syntax, jinja.Source, error) {
	syntax, template := jinja.Syntax{DataTags: true}, jinja.Source{Name: source.Name, Text: source.Text}
	set := func(options *data.Map, origin string, line int) error {
		for name, value := range options.All() {
			if known, err := syntax.Set(data.Str(name), value); err != nil {
				return diag.Errorf(diag.Pos{File: source.Name, Line: line}, "in %s, %w", origin, err)
			} else if !known {
				env.Log.Warn("an unknown Jinja option has no effect, as in Salt", "option", name, "in", origin)
			}
		}
		return nil
	}
	setting := "jinja_env"
	if source.SLS != "" {
		setting = "jinja_sls_env"
	}
	if err := set(env.Opts.Map(setting), setting, 0); err != nil {
		return syntax, template, err
	}
	syntax.TrimBlocks = syntax.TrimBlocks || data.Truth(env.Opts.Get("jinja_trim_blocks"))
	syntax.LstripBlocks = syntax.LstripBlocks || data.Truth(env.Opts.Get("jinja_lstrip_blocks"))

	start, line := 0, 1
	if isShebang(source.Text) {
		start, line = strings.IndexByte(source.Text, '\n')+1, 2
	}
	first, rest, _ := strings.Cut(source.Text[start:], "\n")
	header, ok := strings.CutPrefix(first, "#jinja2:")
	if !ok || strings.TrimSpace(header) == "" {
		return syntax, template, nil
	}
	value, _ := jsonio.Load("", header)
	options, ok := value.(*data.Map)
	if !ok {
		env.Log.Warn("a #jinja2: line that is not a JSON object has no effect, as in Salt", "file", source.Name)
		return syntax, template, nil
	}
	template.Text, template.SkippedLines = source.Text[:start]+rest, 1
	err := set(options, "the #jinja2: line", line)
	return syntax, template, err
}
