// Package filetree is the external pillar file_tree.
package filetree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site"
)

// Source makes maps of the folders, and values of the files, below nodegroups/NAME and hosts/ID.
type Source struct {
	Root        string      `arg:"root_dir,required"`
	FollowLinks bool        `arg:"follow_dir_links"`
	Debug       bool        `arg:"debug"` // only holds its place among the positional arguments
	KeepNewline keepNewline `arg:"keep_newline"`
	Pipeline    string      `arg:"render_default"`
	Template    bool        `arg:"template,keyword"`
	_           struct{}    `unsupported:"renderer_blacklist renderer_whitelist"`

	site *site.Site
}

// keepNewline is globs for the files that keep their last newline. True stands for all.
type keepNewline []string

func (k *keepNewline) Decode(v data.Value) error {
	all, ok := v.(bool)
	if !ok {
		return arg.Decode((*[]string)(k), v)
	}
	if all {
		*k = keepNewline{"*"}
	}
	return nil
}

// New checks the settings of an entry.
func New(s *site.Site, settings data.Value) (*Source, error) {
	source := &Source{site: s}
	return source, external.Bind(source, settings)
}

// PillarFor implements [external.Pillar].
func (f *Source) PillarFor(ctx context.Context, env *module.Env) (answer external.PillarData, _ error) {
	roots, err := f.roots(env)
	if err != nil {
		return answer, err
	}
	groups, err := match.Groups(f.site.Subject(env))
	if err != nil {
		return answer, err
	}
	slices.Sort(groups)
	var origins []external.Origin
	for _, root := range roots {
		for _, dir := range append(subfolders(root, "nodegroups", groups...), subfolders(root, "hosts", env.ID)...) {
			if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			values, err := f.read(ctx, env, dir, ".")
			if err != nil {
				return answer, err
			}
			answer.Values = nested.Merge(answer.Values, values, nested.Recurse, false)
			origins = append(origins, external.Origin{Values: values, Pos: external.Named(dir)})
		}
	}
	answer.Origins = slices.Values(origins)
	return answer, nil
}

// subfolders leaves out a name such as ".." or "a/b", which would reach another host's folder.
func subfolders(root, kind string, names ...string) []string {
	var dirs []string
	for _, name := range names {
		if filepath.IsLocal(name) && name != "." && !strings.Contains(name, "/") {
			dirs = append(dirs, filepath.Join(root, kind, name))
		}
	}
	return dirs
}

func (f *Source) roots(env *module.Env) ([]string, error) {
	roots := []string{relocate.Of(f.site.Config.Opts).Path(f.Root)}
	if !filepath.IsAbs(f.Root) {
		if env.Pillarenv == "" {
			return nil, fmt.Errorf("root_dir %q is relative to the pillar roots of the pillarenv, and none is set", f.Root)
		}
		roots = nil
		for _, dir := range f.site.PillarFiles.Folders(env.Pillarenv) {
			roots = append(roots, filepath.Join(dir, f.Root))
		}
	}
	roots = slices.DeleteFunc(roots, func(root string) bool { return !hostfs.IsDir(root) })
	if len(roots) == 0 {
		return nil, fmt.Errorf("root_dir %q is not a folder", f.Root)
	}
	return roots, nil
}

// read returns the map for one folder, given from top. A loop of links ends when the system refuses the path.
func (f *Source) read(ctx context.Context, env *module.Env, top, dir string) (*data.Map, error) {
	entries, err := os.ReadDir(filepath.Join(top, dir))
	if err != nil {
		return nil, err
	}
	values := new(data.Map)
	for _, entry := range entries {
		full := filepath.Join(top, dir, entry.Name())
		info, err := os.Stat(full)
		var value data.Value
		switch {
		case err != nil:
		case info.IsDir() && !entry.IsDir() && !f.FollowLinks:
			value = new(data.Map)
		case info.IsDir():
			value, err = f.read(ctx, env, top, path.Join(dir, entry.Name()))
		case info.Mode().IsRegular():
			// Globs see a top-level file as ./name, as in Salt.
			value, err = f.readFile(ctx, env, full, dir+"/"+entry.Name())
		default:
			err = fmt.Errorf("%s is not a regular file", full)
		}
		if err != nil {
			return nil, err
		}
		values.Set(entry.Name(), value)
	}
	return values, nil
}

func (f *Source) readFile(ctx context.Context, env *module.Env, full, relative string) (data.Value, error) {
	contents, err := os.ReadFile(full)
	if err != nil {
		return nil, err
	}
	text := string(contents)
	if !slices.ContainsFunc(f.KeepNewline, func(pattern string) bool { return glob.Match(pattern, relative) }) {
		text = strings.TrimSuffix(text, "\n")
	}
	if f.Template {
		document, err := render.Data(ctx, env, render.Source{Ref: fileserver.Ref{Saltenv: "base"}, Name: full, Text: textenc.Decode(text), Pipeline: f.Pipeline})
		if err != nil {
			return nil, err
		}
		return document.Value, nil
	}
	if !utf8.ValidString(text) {
		return data.Bytes(text), nil
	}
	return text, nil
}

// Dirs implements [external.Stored].
func (f *Source) Dirs() []string {
	if !filepath.IsAbs(f.Root) {
		return nil // it lies below the pillar roots
	}
	return []string{filepath.Join(f.Root, "hosts"), filepath.Join(f.Root, "nodegroups")}
}
