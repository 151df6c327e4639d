// Package plainjinja loads the YAML templates of stack and saltclass, which live outside Salt's roots.
package plainjinja

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

// Loader reads each file once. The zero value is ready, and is safe for concurrent use.
type Loader struct{ known memo.Table }

// Document is a parsed file. Hosts may share it, so its value must not be changed.
type Document struct {
	Value     data.Value
	Templated bool // it has template tags

	path    string
	printed *jinja.Result
}

// Pos returns the place in a template of a line of the rendered text.
func (d *Document) Pos(line int) diag.Pos {
	if d.printed == nil {
		return diag.Pos{File: d.path, Line: line}
	}
	return cmp.Or(d.printed.Pos(line), diag.Pos{File: d.path})
}

func (l *Loader) read(path string) (jinja.Source, error) {
	return memo.Get(&l.known, path, func() (jinja.Source, error) {
		text, err := textenc.ReadFile(path)
		return jinja.Source{Name: path, Text: text}, err
	})
}

// Text renders the template at path. Its imports count from dir.
func (l *Loader) Text(ctx context.Context, env *module.Env, dir, path string, vars *data.Map) (*jinja.Result, error) {
	template, err := l.read(path)
	if err != nil {
		return nil, err
	}
	return render.Plain(ctx, env, template, vars, func(name, _ string) (jinja.Source, error) {
		if name = strings.TrimLeft(name, "/"); !filepath.IsLocal(name) {
			return jinja.Source{}, &fs.PathError{Op: "import", Path: name, Err: fs.ErrNotExist}
		}
		return l.read(filepath.Join(dir, name))
	})
}

// YAML renders a template as Text does, and parses the result. A file without tags is parsed once.
func (l *Loader) YAML(ctx context.Context, env *module.Env, dir, path string, vars *data.Map) (*Document, error) {
	template, err := l.read(path)
	if err != nil {
		return nil, err
	}
	templated := strings.Contains(template.Text, "{{") || strings.Contains(template.Text, "{%")
	load := func(ctx context.Context) (d *Document, err error) {
		d = &Document{path: path, Templated: templated}
		if d.printed, err = l.Text(ctx, env, dir, path, vars); err != nil {
			return nil, err
		}
		d.Value, err = yamlio.Load(path, d.printed.Text, yamlio.Salt)
		if fault, ok := errors.AsType[*diag.Error](err); ok {
			return nil, &diag.Error{Pos: d.Pos(fault.Pos.Line), Err: fault.Err}
		}
		return d, err
	}
	if templated {
		return load(ctx)
	}
	type key string
	return memo.Get(&l.known, key(path), func() (*Document, error) { return load(context.WithoutCancel(ctx)) })
}
