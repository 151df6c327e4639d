package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Layer is settings from one place.
type Layer struct {
	Opts      *data.Map
	positions map[string]diag.Pos
}

func newLayer(opts *data.Map, file string) *Layer {
	l := &Layer{Opts: opts.Copy(), positions: map[string]diag.Pos{}}
	for _, key := range opts.Keys() {
		l.positions[data.Str(key)] = diag.Pos{File: file, Line: opts.Line(key)}
	}
	return l
}

// Replace lays other over l, key by key.
func (l *Layer) Replace(other *Layer) {
	l.Opts.Update(other.Opts)
	l.adoptPositions(other)
}

// merge joins the maps and lists of other with those of l, as between the files of master.d.
func (l *Layer) merge(other *Layer) {
	nested.Update(l.Opts, data.Clone(other.Opts), true)
	l.adoptPositions(other)
}

func (l *Layer) adoptPositions(other *Layer) {
	for _, key := range other.Opts.Keys() {
		l.positions[data.Str(key)] = other.positions[data.Str(key)]
	}
}

func readFolder(move relocate.Move, dir, name string) (*Layer, error) {
	if _, err := os.Stat(dir); err != nil && dir != DefaultDir {
		return nil, fmt.Errorf("cannot read the config folder: %w", err)
	}
	file := filepath.Join(dir, name)
	layer, err := readFile(move.Path(file))
	if errors.Is(err, fs.ErrNotExist) {
		layer, err = newLayer(nil, file), nil
	}
	if err != nil {
		return nil, err
	}
	if !layer.Opts.Has("default_include") {
		layer.Opts.Set("default_include", name+".d/*.conf")
	}
	own := &Layer{Opts: layer.Opts.Copy(), positions: layer.positions}
	for _, key := range []string{"default_include", "include"} {
		included, err := readIncludes(move, own, key, []string{file})
		if err != nil {
			return nil, err
		}
		layer.Replace(included)
	}
	return layer, nil
}

// readIncludes reads the files that a key of from names. chain ends with from's own file.
func readIncludes(move relocate.Move, from *Layer, key string, chain []string) (*Layer, error) {
	var patterns []string
	if err := arg.Decode(&patterns, from.Opts.Get(key)); err != nil {
		return nil, diag.Errorf(from.positions[key], "%s %w", key, err)
	}
	all := newLayer(nil, "")
	for _, pattern := range patterns {
		dir := filepath.Dir(chain[len(chain)-1])
		files, err := glob.Files(dir, movedPattern(move, dir, hostfs.Expand(pattern)))
		if err != nil {
			return nil, diag.Errorf(from.positions[key], "%s: %w", key, err)
		}
		for _, file := range files {
			if slices.Contains(chain, file) {
				return nil, diag.Errorf(from.positions[key], "config files include each other: %s", strings.Join(append(chain, file), " -> "))
			}
			layer, err := readFile(move.Path(file))
			if err != nil {
				return nil, err
			}
			included, err := readIncludes(move, layer, "include", append(chain, file))
			if err != nil {
				return nil, err
			}
			layer.Replace(included)
			all.merge(layer)
		}
	}
	return all, nil
}

func readFile(file string) (*Layer, error) {
	text, err := textenc.ReadFile(file)
	if err != nil {
		return nil, err
	}
	document, err := yamlio.Load(file, text, yamlio.Salt)
	if err != nil {
		return nil, err
	}
	opts, ok := document.(*data.Map)
	if !ok && document != nil {
		return nil, diag.Errorf(diag.Pos{File: file}, "a config file must be a map of settings, not %s", data.TypeName(document))
	}
	return newLayer(opts, file), nil
}
