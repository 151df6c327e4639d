// Package vault is the external pillar that gives each host secrets of Vault or OpenBao.
package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/stores"
)

const mostPaths = 1000 // lists in the pillar multiply

// Source is one item of ext_pillar.
type Source struct {
	stores     *stores.Stores
	pattern    string
	nestingKey string
	strategy   nested.Strategy
	joinLists  bool
}

// field is {minion} or {pillar[KEY][KEY]...}.
var field = regexp.MustCompile(`\{(?:minion|pillar((?:\[[^\[\]{}]+\])+))\}`)

// New takes "path=PATTERN", or a map with that as conf.
func New(s *site.Site, settings data.Value) (*Source, error) {
	var a struct {
		Conf       string `arg:"conf,required"`
		NestingKey string `arg:"nesting_key"`
		Strategy   string `arg:"merge_strategy"`
		JoinLists  bool   `arg:"merge_lists"`
	}
	if err := errors.Join(external.Bind(&a, settings), s.Stores.CheckVault()); err != nil {
		return nil, err
	}
	pattern, ok := strings.CutPrefix(strings.TrimSpace(a.Conf), "path=")
	if !ok || len(strings.Fields(pattern)) != 1 {
		return nil, errors.New("it must be one path=PATH, such as path=secret/hosts/{minion}")
	}
	if strings.ContainsAny(field.ReplaceAllString(pattern, ""), "{}") {
		return nil, fmt.Errorf("the path %s may hold only {minion} and {pillar[KEY]}", pattern)
	}
	opts := s.Config.Opts
	strategy, err := nested.ParseStrategy(cmp.Or(a.Strategy, opts.Text("pillar_source_merging_strategy"), "smart"), "")
	return &Source{s.Stores, pattern, a.NestingKey, strategy, a.JoinLists || data.Truth(opts.Get("pillar_merge_lists"))}, err
}

// PillarFor implements [external.Pillar]. A path that holds no secret gives nothing, since not every host need have one.
func (s *Source) PillarFor(ctx context.Context, env *module.Env) (external.PillarData, error) {
	paths, err := expand(s.pattern, env)
	if err != nil {
		return external.PillarData{}, err
	}
	merged := new(data.Map)
	var origins []external.Origin
	for _, path := range paths {
		values, err := s.stores.VaultValues(ctx, env, path)
		if err != nil {
			return external.PillarData{}, err
		}
		if values == nil {
			env.Log.Info("vault has no secret at " + path)
			continue
		}
		merged = nested.Merge(merged, values, s.strategy, s.joinLists)
		origins = append(origins, external.Origin{Values: s.nested(values), Pos: external.Named("vault " + path)})
	}
	return external.PillarData{Values: s.nested(merged), Origins: slices.Values(origins)}, nil
}

func (s *Source) nested(values *data.Map) *data.Map {
	if s.nestingKey == "" {
		return values
	}
	return data.NewMap(s.nestingKey, values)
}

// expand returns a path for each item of each list that the pattern names. What is filled in is never read as a pattern.
func expand(pattern string, env *module.Env) ([]string, error) {
	found := field.FindStringSubmatch(pattern)
	if found == nil {
		return []string{pattern}, nil
	}
	var value data.Value = env.ID
	if keys := found[1]; keys != "" {
		var ok bool
		if value, ok = nested.Get(env.Pillar, keys[1:len(keys)-1], "]["); !ok || value == nil {
			env.Log.Warn("the pillar has nothing for " + found[0] + ", so that path of vault is not read")
			return nil, nil
		}
	}
	items, isList := data.Items(value)
	if !isList {
		items = []data.Value{value}
	}
	// A field has the same item wherever it stands.
	pieces := strings.Split(pattern, found[0])
	rests, err := expand(strings.Join(pieces, slot(found[0])), env)
	if err != nil {
		return nil, err
	}
	if len(items)*len(rests) > mostPaths {
		return nil, fmt.Errorf("the path stands for more than %d paths", mostPaths)
	}
	var paths []string
	for _, item := range items {
		var text string
		if err := arg.Decode(&text, item); err != nil || strings.Contains(text, "\x00") {
			return nil, fmt.Errorf("%s must be text, or a list of texts", found[0])
		}
		for _, rest := range rests {
			paths = append(paths, strings.ReplaceAll(rest, slot(found[0]), text))
		}
	}
	return paths, nil
}

// slot holds a field's place while the others are filled in.
func slot(name string) string { return "\x00" + strings.Trim(name, "{}") + "\x00" }
