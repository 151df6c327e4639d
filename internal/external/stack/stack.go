// Package stack is the stack external pillar: a list of YAML templates, each of which sees what those before it made.
package stack

import (
	"cmp"
	"context"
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
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/external/plainjinja"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// Source is one ext_pillar entry. It is safe for concurrent use.
type Source struct {
	Lists     []string  `arg:"args,rest"`    // the files that list the YAML files
	Selectors *data.Map `arg:"kwargs,extra"` // such as grains:site, each with a list file for each value

	templates plainjinja.Loader
	found     memo.Table
}

// New checks the settings of an entry.
func New(_ *site.Site, settings data.Value) (*Source, error) {
	s := new(Source)
	if err := external.Bind(s, settings); err != nil {
		return nil, err
	}
	for key := range s.Selectors.All() {
		kind, path, _ := strings.Cut(data.Str(key), ":")
		if !slices.Contains([]string{"pillar", "grains", "opts"}, kind) || path == "" || s.Selectors.Map(key) == nil {
			return nil, fmt.Errorf("%v must start with pillar:, grains: or opts:, and hold a map from values to files", key)
		}
	}
	return s, nil
}

// PillarFor implements [external.Pillar].
func (s *Source) PillarFor(ctx context.Context, env *module.Env) (external.PillarData, error) {
	lists, err := s.listsFor(env)
	if err != nil {
		return external.PillarData{}, err
	}
	b := builder{Source: s, env: env, stack: new(data.Map)}
	for _, list := range lists {
		if err := b.addList(ctx, relocate.Of(env.Opts).Path(list)); err != nil {
			return external.PillarData{}, err
		}
	}
	var origins []external.Origin
	for _, file := range b.documents {
		values, _ := file.Value.(*data.Map)
		origins = append(origins, external.Origin{Values: values, Pos: file.Pos})
	}
	return external.PillarData{Values: b.stack, Origins: slices.Values(origins)}, nil
}

func (s *Source) listsFor(env *module.Env) ([]string, error) {
	const anyEnv = "__env__"
	lists, environment := slices.Clone(s.Lists), cmp.Or(env.Pillarenv, env.Saltenv, "base")
	for key := range s.Selectors.All() {
		kind, path, _ := strings.Cut(data.Str(key), ":")
		fact, _ := nested.Get(map[string]*data.Map{"pillar": env.Pillar, "grains": env.Grains, "opts": env.Opts}[kind], path, ":")
		switch fact.(type) {
		case *data.Map, *data.List:
			return nil, fmt.Errorf("%v is %s, which cannot pick a file", key, data.TypeName(fact))
		}
		var chosen []string
		for value, files := range s.Selectors.Map(key).All() {
			if data.Equal(value, fact) || value == anyEnv && fact == environment {
				if err := arg.Decode(&chosen, files); err != nil {
					return nil, fmt.Errorf("%v: %v %w", key, value, err)
				}
			}
		}
		for _, list := range chosen {
			lists = append(lists, strings.ReplaceAll(list, anyEnv, environment))
		}
	}
	return lists, nil
}

type builder struct {
	*Source
	env       *module.Env
	stack     *data.Map
	documents []*plainjinja.Document
}

func (b *builder) variables(list string) *data.Map {
	return data.NewMap("stack", b.stack, "pillar", b.env.Pillar, "minion_id", b.env.ID, "pillarenv", b.env.Opts.Get("pillarenv"),
		"__stack__", data.NewMap("traverse", traverseFunction, "cfg_path", list))
}

func (b *builder) addList(ctx context.Context, list string) error {
	dir := filepath.Dir(list)
	if _, err := os.Stat(list); errors.Is(err, fs.ErrNotExist) {
		type warned string
		if b.found.First(warned(list)) {
			b.env.Log.Warn("stack: there is no file " + list + "; it is skipped")
		}
		return nil
	}
	rendered, err := b.templates.Text(ctx, b.env, dir, list, b.variables(list))
	if err != nil {
		return err
	}
	for _, pattern := range listedPatterns(rendered.Text) {
		paths, err := memo.Get(&b.found, [2]string{dir, pattern}, func() ([]string, error) { return glob.Files(dir, relocate.Of(b.env.Opts).Text(pattern)) })
		if err != nil {
			return err
		}
		for _, path := range paths {
			if err := b.addFile(ctx, list, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// listedPatterns reads a YAML list, or else one name a line.
func listedPatterns(text string) []string {
	var patterns []string
	parsed, _ := yamlio.Load("", text, yamlio.Salt)
	if _, isList := parsed.(*data.List); !isList || arg.Decode(&patterns, parsed) != nil {
		patterns = strings.Split(text, "\n")
	}
	for i := range patterns {
		patterns[i] = strings.TrimSpace(patterns[i])
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" })
}

func (b *builder) addFile(ctx context.Context, list, path string) error {
	variables := b.variables(list)
	variables.Set("ymlpath", path)
	document, err := b.templates.YAML(ctx, b.env, filepath.Dir(list), path, variables)
	if err != nil {
		return err
	}
	var values *data.Map
	if err := arg.Decode(&values, document.Value); err != nil {
		return diag.Errorf(diag.Pos{File: path}, "the file %w", err)
	}
	b.documents = append(b.documents, document)
	if b.stack, err = mergeMaps(b.stack, data.Clone(values)); err != nil {
		return &diag.Error{Pos: diag.Pos{File: path}, Err: err}
	}
	return nil
}

var traverseFunction = &jinja.Function{Name: "traverse", Body: func(c *jinja.Call) jinja.Value {
	given := arg.List{Keywords: new(data.Map)}
	for _, value := range c.Args {
		given.Positional = append(given.Positional, c.Data(value))
	}
	for _, keyword := range c.Keywords {
		given.Keywords.Set(keyword.Name, c.Data(keyword.Value))
	}
	a := struct {
		Data      data.Value `arg:"data,required"`
		Key       string     `arg:"key,required"`
		Default   data.Value `arg:"default"`
		Delimiter string     `arg:"delimiter"`
	}{Delimiter: ":"}
	if _, err := arg.Bind(&a, given); err != nil {
		c.Fail(err)
	}
	if value, found := nested.Get(a.Data, a.Key, a.Delimiter); found {
		return value
	}
	return a.Default
}}

// Dirs implements [external.Stored].
func (s *Source) Dirs() []string {
	lists := slices.Clone(s.Lists)
	for _, choices := range s.Selectors.All() {
		for _, files := range choices.(*data.Map).All() { // New has checked that it is a map
			var chosen []string
			_ = arg.Decode(&chosen, files) // a fault fails the hosts that it picks
			lists = append(lists, chosen...)
		}
	}
	for i, list := range lists {
		lists[i] = filepath.Dir(strings.ReplaceAll(list, "__env__", "*"))
	}
	return lists
}
