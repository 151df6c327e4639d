package pillardata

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
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site"
)

// fileTreeSource makes maps of the folders, and values of the files, below nodegroups/NAME and hosts/ID.
type fileTreeSource struct {
	Root        string      `arg:"root_dir,required"`
	FollowLinks bool        `arg:"follow_dir_links"`
	Debug       bool        `arg:"debug"` // only holds its place among the positional arguments
	KeepNewline keepNewline `arg:"keep_newline"`
	Pipeline    string      `arg:"render_default"`
	Template    bool        `arg:"template,keyword"`
	_           struct{}    `unsupported:"renderer_blacklist renderer_whitelist"`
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

func fileTree(_ *site.Site, settings data.Value) (fetchFunc, error) {
	source := new(fileTreeSource)
	return source.fetch, bindSettings(source, settings)
}

func (f *fileTreeSource) fetch(ctx context.Context, c *compilation) (part, error) {
	roots, err := f.roots(c)
	if err != nil {
		return part{}, err
	}
	groups, err := match.Groups(c.tree.Subject(c.env))
	if err != nil {
		return part{}, err
	}
	slices.Sort(groups)
	var fetched part
	for _, root := range roots {
		for _, folder := range append(subfolders(root, "nodegroups", groups...), subfolders(root, "hosts", c.env.ID)...) {
			if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			values, err := f.read(ctx, c, folder, ".")
			if err != nil {
				return part{}, err
			}
			fetched.values = nested.Merge(fetched.values, values, nested.Recurse, false)
			fetched.layers = append(fetched.layers, c.single(folder, values).layers...)
		}
	}
	return fetched, nil
}

// subfolders leaves out a name such as ".." or "a/b", which would reach another host's folder.
func subfolders(root, kind string, names ...string) []string {
	var folders []string
	for _, name := range names {
		if filepath.IsLocal(name) && name != "." && !strings.Contains(name, "/") {
			folders = append(folders, filepath.Join(root, kind, name))
		}
	}
	return folders
}

func (f *fileTreeSource) roots(c *compilation) ([]string, error) {
	roots := []string{f.Root}
	if !filepath.IsAbs(f.Root) {
		if c.env.Pillarenv == "" {
			return nil, fmt.Errorf("root_dir %q is relative to the pillar roots of the pillarenv, and none is set", f.Root)
		}
		roots = nil
		for _, folder := range c.site.PillarFiles.Folders(c.env.Pillarenv) {
			roots = append(roots, filepath.Join(folder, f.Root))
		}
	}
	roots = slices.DeleteFunc(roots, func(root string) bool {
		info, err := os.Stat(root)
		return err != nil || !info.IsDir()
	})
	if len(roots) == 0 {
		return nil, fmt.Errorf("root_dir %q is not a folder", f.Root)
	}
	return roots, nil
}

// read returns the map for one folder, given from top. A loop of links ends when the system refuses the path.
func (f *fileTreeSource) read(ctx context.Context, c *compilation, top, folder string) (*data.Map, error) {
	entries, err := os.ReadDir(filepath.Join(top, folder))
	if err != nil {
		return nil, err
	}
	values := new(data.Map)
	for _, entry := range entries {
		full := filepath.Join(top, folder, entry.Name())
		info, err := os.Stat(full)
		var value data.Value
		switch {
		case err != nil:
		case info.IsDir() && !entry.IsDir() && !f.FollowLinks:
			value = new(data.Map)
		case info.IsDir():
			value, err = f.read(ctx, c, top, path.Join(folder, entry.Name()))
		case info.Mode().IsRegular():
			// Globs see a top-level file as ./name, as in Salt.
			value, err = f.readFile(ctx, c, full, folder+"/"+entry.Name())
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

func (f *fileTreeSource) readFile(ctx context.Context, c *compilation, full, relative string) (data.Value, error) {
	contents, err := os.ReadFile(full)
	if err != nil {
		return nil, err
	}
	text := string(contents)
	if !slices.ContainsFunc(f.KeepNewline, func(pattern string) bool { return glob.Match(pattern, relative) }) {
		text = strings.TrimSuffix(text, "\n")
	}
	if f.Template {
		document, err := render.Data(ctx, c.env, render.Source{Ref: fileserver.Ref{Saltenv: "base"}, Name: full, Text: text, Pipeline: f.Pipeline})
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
