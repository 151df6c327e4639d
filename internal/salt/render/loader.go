package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// loader finds the templates that one render imports.
type loader struct {
	ctx   context.Context
	files fileserver.Files
	root  Source
	opts  *data.Map
	// tpldir is where Salt looks for ./name: the folder of whichever template
	// was last loaded by its full name. It is empty if Salt would not know.
	tpldir string
	found  map[request]jinja.Source
}

type request struct{ name, importer string }

func newLoader(ctx context.Context, env *module.Env, root Source, vars *data.Map) *loader {
	return &loader{ctx: ctx, files: env.Files, opts: env.Opts, root: root, tpldir: vars.Text("tpldir")}
}

func (l *loader) load(name, importer string) (jinja.Source, error) {
	first, _, _ := strings.Cut(name, "/")
	relative := first == "." || first == ".."
	if !relative {
		importer = ""
	} else if importer == l.root.Name {
		importer = l.root.Ref.Path
	}
	key := request{name, importer}
	if source, ok := l.found[key]; ok {
		return source, nil
	}
	if !relative {
		name = l.belowRoot(name)
		l.tpldir = path.Dir(name)
		return l.read(key, name, placeOf(name, folderOf(name)))
	}
	// Where Salt finds a file, take that one; otherwise look beside the importer.
	if l.tpldir != "" {
		if source, err := l.read(key, path.Join(l.tpldir, name), placeOf(name, l.tpldir)); !errors.Is(err, fs.ErrNotExist) {
			return source, err
		}
	}
	return l.read(key, path.Join(folderOf(importer), name), placeOf(name, folderOf(importer)))
}

// belowRoot turns the absolute path of a file of the tree into its name there. Other names stay as they are.
func (l *loader) belowRoot(name string) string {
	if !path.IsAbs(name) {
		return name
	}
	moved := relocate.Of(l.opts).Path(name)
	for _, key := range []string{"file_roots", "pillar_roots"} {
		roots, _ := data.Items(l.opts.Map(key).Get(l.root.Ref.Saltenv))
		for _, root := range roots {
			dir, _ := filepath.Abs(data.Str(root)) // it fails only without a current folder
			below, ok := strings.CutPrefix(path.Clean(moved), dir+"/")
			if !ok {
				continue
			}
			// An earlier root may hide that file. A runner is not told where files lie.
			if info, err := l.files.Stat(l.ctx, fileserver.Ref{Saltenv: l.root.Ref.Saltenv, Path: below}); err == nil && (info.Origin == "" || sameFile(info.Origin, moved)) {
				return below
			}
		}
	}
	return name
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second) // false if either is missing
}

func (l *loader) read(key request, file string, vars *data.Map) (jinja.Source, error) {
	ref := fileserver.Ref{Saltenv: l.root.Ref.Saltenv, Path: path.Clean(strings.TrimLeft(file, "/"))}
	if !fs.ValidPath(ref.Path) {
		return jinja.Source{}, &notFound{l, ref}
	}
	text, err := fileserver.ReadText(l.ctx, l.files, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return jinja.Source{}, &notFound{l, ref}
	} else if err != nil {
		return jinja.Source{}, err
	}
	if l.found == nil {
		l.found = map[request]jinja.Source{}
	}
	l.found[key] = jinja.Source{Name: ref.Path, Text: text, Vars: vars}
	return l.found[key], nil
}

// notFound looks for a likely file only when its message is read, since most missing files are optional.
type notFound struct {
	*loader
	ref fileserver.Ref
}

func (*notFound) Unwrap() error { return fs.ErrNotExist }

func (e *notFound) Error() string {
	if !fs.ValidPath(e.ref.Path) {
		return "it is outside the roots"
	}
	var siblings []string
	entries, _ := e.files.List(e.ctx, fileserver.Ref{Saltenv: e.ref.Saltenv, Path: folderOf(e.ref.Path)})
	for _, entry := range entries {
		if !entry.Dir {
			siblings = append(siblings, entry.Path)
		}
	}
	return fmt.Sprintf("the environment %s has no file %s%s", e.ref.Saltenv, e.ref.Path, diag.Suggest(e.ref.Path, siblings))
}
