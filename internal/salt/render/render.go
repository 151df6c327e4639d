// Package render turns SLS files into data and file templates into text, with
// Salt's variables, tags and filters.
package render

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// Source is something to render. Its imports come from env.Files, in Ref.Saltenv.
type Source struct {
	// Ref is where it is in env.Files. Ref.Path is empty for text from elsewhere, such as a roster.
	Ref  fileserver.Ref
	Name string // for messages; defaults to Ref.Path
	Text string
	SLS  string    // the sls variable, if any
	Vars *data.Map // further variables, which the template may change
	// Pipeline is used when there is no #! line; it defaults to opts' renderer, then jinja|yaml.
	Pipeline string
	// Roster reads YAML as yamlio.Verbatim, and quotes no line in an error: its passwords are not yet known as secrets.
	Roster bool
}

func (s Source) withDefaults(env *module.Env) Source {
	s.Name = cmp.Or(s.Name, s.Ref.Path, "template")
	s.Ref.Saltenv = cmp.Or(s.Ref.Saltenv, env.Saltenv, "base")
	return s
}

// Document is a rendered SLS. The value is the caller's to change.
type Document struct {
	Value data.Value

	name    string
	roster  bool
	printed *jinja.Result // if a template made the text
}

// DocumentOf returns the document of a file that was read as data, with no renderer.
func DocumentOf(name string, value data.Value) *Document { return &Document{Value: value, name: name} }

// Pos maps a line of the rendered text (data.Map.Line) to the template's file and line.
func (d *Document) Pos(line int) diag.Pos {
	if d.printed == nil || line == 0 {
		return diag.Pos{File: d.name, Line: line}
	}
	return cmp.Or(d.printed.Pos(line), diag.Pos{File: d.name})
}

// Stage is one renderer of a pipeline. Input is text or data; args is what follows its name in the #! line.
type Stage func(ctx context.Context, env *module.Env, source Source, input data.Value, args string) (data.Value, error)

var stages = map[string]Stage{}

// RegisterStage adds a renderer, for those that live elsewhere (gpg, age, py). Call it from init.
func RegisterStage(name string, stage Stage) {
	if stages[name] != nil || isBuiltin(name) {
		panic("render: " + name + " is registered twice")
	}
	stages[name] = refusable(name, stage)
}

var builtins = []string{"jinja", "json", "stateconf", "yaml", "yamlex"}

func isBuiltin(name string) bool { return slices.Contains(builtins, name) }

// Extension is a [module.Extension] that also has renderers.
type Extension interface {
	// Renderer returns the tree's own renderer of that name or, unless xssh has one, Salt's, or nil.
	Renderer(name string, isBuiltin bool) Stage
}

func stageOf(env *module.Env, name string) Stage {
	if custom, ok := env.Custom.(Extension); ok {
		if stage := custom.Renderer(name, stages[name] != nil || isBuiltin(name)); stage != nil {
			return refusable(name, stage)
		}
	}
	return stages[name]
}

// Step runs one renderer, for Python that has a pipeline of its own.
func Step(ctx context.Context, env *module.Env, name string, source Source, input data.Value, args string) (data.Value, error) {
	source = source.withDefaults(env)
	source.Pipeline = name
	if _, err := pipelineOf(env, source); err != nil {
		return nil, err
	}
	document := &Document{Value: input, name: source.Name}
	err := document.apply(ctx, env, source, step{name, args})
	return document.Value, err
}

// Data runs a source through its renderer pipeline.
func Data(ctx context.Context, env *module.Env, source Source) (*Document, error) {
	source = source.withDefaults(env)
	document := &Document{Value: new(data.Map), name: source.Name, roster: source.Roster}
	if strings.TrimSpace(source.Text) == "" {
		return document, nil
	}
	steps, err := pipelineOf(env, source)
	if err != nil {
		return nil, err
	}
	document.Value = source.Text
	for _, step := range steps {
		if err := document.apply(ctx, env, source, step); err != nil {
			return nil, err
		}
	}
	return document, nil
}

type step struct{ name, args string }

func pipelineOf(env *module.Env, source Source) ([]step, error) {
	opts := env.Opts
	pipeline, pos := cmp.Or(source.Pipeline, opts.Text("renderer"), "jinja|yaml"), diag.Pos{File: source.Name}
	if line, _, _ := strings.Cut(source.Text, "\n"); isShebang(line) {
		pipeline, pos.Line = strings.TrimSpace(line[2:]), 1
	}
	// The old notation, as in yaml_jinja, names the format first.
	if format, engine, ok := strings.Cut(pipeline, "_"); ok && isBuiltin(format) && !strings.ContainsAny(engine, " |") {
		pipeline = engine + "|" + format
	}
	allowed, _ := data.Items(opts.Get("renderer_whitelist"))
	forbidden, _ := data.Items(opts.Get("renderer_blacklist"))
	var steps []step
	for part := range strings.SplitSeq(pipeline, "|") {
		name, args, _ := strings.Cut(strings.TrimSpace(part), " ")
		switch {
		case stageOf(env, name) == nil && !isBuiltin(name):
			known := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(builtins), maps.Keys(stages))))
			return nil, diag.Errorf(pos, "there is no renderer %q%s; xssh has %s%s", name, diag.Suggest(name, known), strings.Join(known, ", "), env.BorrowHint())
		case slices.Contains(forbidden, any(name)), len(allowed) > 0 && !slices.Contains(allowed, any(name)):
			return nil, diag.Errorf(pos, "renderer_blacklist or renderer_whitelist forbids the renderer %q", name)
		}
		steps = append(steps, step{name, strings.TrimSpace(args)})
	}
	return steps, nil
}

func isShebang(line string) bool {
	return strings.HasPrefix(line, "#!") && !strings.HasPrefix(line, "#!/")
}

func (d *Document) apply(ctx context.Context, env *module.Env, source Source, step step) (err error) {
	if stage := stageOf(env, step.name); stage != nil {
		d.Value, err = stage(ctx, env, source, d.Value, step.args)
		return err
	}
	text, ok := d.Value.(string)
	switch {
	case !ok:
		return diag.Errorf(d.Pos(0), "the renderer %q needs text, but the one before it gave %s", step.name, data.TypeName(d.Value))
	case step.name == "stateconf":
		return d.stateconf(ctx, env, source, text, step.args)
	case step.name != "jinja":
		return d.load(ctx, env, step.name, text)
	case step.args != "" && step.args != "-s":
		return diag.Errorf(d.Pos(0), "the renderer \"jinja\" has no option %q", step.args)
	}
	source.Text = text
	if d.printed, err = runJinja(ctx, env, source, true); err != nil {
		return err
	}
	d.Value = d.printed.Text
	return nil
}
