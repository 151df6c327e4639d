// Package render turns SLS files into data and file templates into text, with Salt's variables, tags and filters.
package render

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
	"github.com/xssh/xssh/internal/fileserver"
	"github.com/xssh/xssh/internal/module"
)

// Source is something to render. Its imports come from env.Files, in Ref.Saltenv.
type Source struct {
	// Ref is where it is in env.Files. Ref.Path is empty for text from elsewhere, such as a roster.
	Ref  fileserver.Ref
	Name string // for messages; defaults to Ref.Path
	Text string
	SLS  string    // the sls variable, if any
	Vars *data.Map // further variables
	// Pipeline is used when there is no #! line; it defaults to opts' renderer, then jinja|yaml.
	Pipeline string
}

// Document is a rendered SLS. The value is the caller's to change.
type Document struct {
	Value data.Value
}

// Pos maps a line of the rendered text (data.Map.Line) to the template's file and line.
func (d *Document) Pos(line int) diag.Pos { panic("unwritten") }

// Data runs a source through its renderer pipeline.
func Data(ctx context.Context, env *module.Env, source Source) (*Document, error) { panic("unwritten") }

// Text renders a file template with the named engine, such as "jinja".
func Text(ctx context.Context, env *module.Env, engine string, source Source) (string, error) {
	panic("unwritten")
}

// Stage is one renderer of a pipeline. Input is text or data; args is what follows its name in the #! line.
type Stage func(ctx context.Context, env *module.Env, source Source, input data.Value, args string) (data.Value, error)

// RegisterStage adds a renderer, for those that live elsewhere (gpg, age, py).
func RegisterStage(name string, stage Stage) { panic("unwritten") }
