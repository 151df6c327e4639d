package pillardata

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/external/stack"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// fetchFunc asks an external pillar about the host of c.env, whose Pillar is
// the pillar so far. The values that it returns become the host's own. It may
// also return the files that they came from, as layers.
type fetchFunc func(ctx context.Context, c *compilation) (part, error)

type externalPillar struct {
	name  string
	fetch fetchFunc
}

// builtins holds, by name, what checks a module's settings and returns it.
var builtins = map[string]func(s *site.Site, settings data.Value) (fetchFunc, error){
	"cmd_json":   cmdJSON,
	"cmd_yaml":   cmdYAML,
	"cmd_yamlex": cmdYamlex,
	"file_tree":  fileTree,
	"nodegroups": nodegroups,
	"reclass":    reclassPillar,
	"saltclass":  saltclassPillar,
	"stack":      stackPillar,
}

func loadExternals(s *site.Site) ([]externalPillar, error) {
	var configured struct {
		Entries  []*data.Map `arg:"ext_pillar"`
		Excluded []string    `arg:"exclude_ext_pillar"`
	}
	if err := s.Config.Decode(&configured); err != nil {
		return nil, err
	}
	var externals []externalPillar
	for _, entry := range configured.Entries {
		for key, settings := range entry.All() {
			name := data.Str(key)
			if slices.Contains(configured.Excluded, name) {
				continue
			}
			fetch, err := loadExternal(s, name, settings)
			if err != nil {
				return nil, diag.Errorf(s.Config.Pos("ext_pillar"), "ext_pillar %s: %w", name, err)
			}
			externals = append(externals, externalPillar{name, fetch})
		}
	}
	return externals, nil
}

func loadExternal(s *site.Site, name string, settings data.Value) (fetchFunc, error) {
	if load := builtins[name]; load != nil && !s.Plugins.Offers(plugin.Pillar, name+".ext_pillar") {
		return load(s, settings)
	}
	return customModule(s, name, settings)
}

// arguments returns a module's settings as Salt passes them: a map by keyword, a list by position.
func arguments(settings data.Value) arg.List {
	switch t := settings.(type) {
	case *data.Map:
		return arg.List{Keywords: t}
	case *data.List:
		return arg.List{Positional: t.Items}
	}
	return arg.Of(settings)
}

func bindSettings(into any, settings data.Value) error {
	_, err := arg.Bind(into, arguments(settings))
	return err
}

// addExternals merges each external pillar over a pillar, in config order.
func (c *compilation) addExternals(ctx context.Context, pillar part) part {
	for _, external := range c.externals {
		if len(c.faults) > 0 {
			break // each is owed the whole pillar so far
		}
		c.env.Pillar = pillar.values
		fetched, err := external.fetch(ctx, c)
		if err != nil {
			c.fail(fmt.Errorf("the external pillar %s failed for %s: %w", external.name, c.env.ID, err))
			break
		}
		pillar.values = c.env.Pillar
		fetched.layers = append(fetched.layers, c.single("ext_pillar "+external.name, fetched.values).layers...)
		pillar = c.merge(pillar, fetched)
	}
	return pillar
}

// nodegroups lists the host's groups under one key.
func nodegroups(_ *site.Site, settings data.Value) (fetchFunc, error) {
	options := struct {
		Key string `arg:"pillar_name"`
	}{Key: "nodegroups"}
	err := bindSettings(&options, settings)
	if err == nil && options.Key == "" {
		err = errors.New("pillar_name is empty")
	}
	return func(_ context.Context, c *compilation) (part, error) {
		groups, err := match.Groups(c.tree.Subject(c.env))
		return part{values: data.NewMap(options.Key, groups)}, err
	}, err
}

func reclassPillar(s *site.Site, settings data.Value) (fetchFunc, error) {
	inventory, err := reclass.ForSite(s, settings)
	return func(_ context.Context, c *compilation) (part, error) {
		node, err := inventory.NodeOver(c.env.ID, c.env.Pillar)
		if err != nil {
			return part{}, err
		}
		fetched := part{values: node.Pillar()}
		if c.explaining != nil {
			for path, parameters := range node.Files() {
				fetched.layers = append(fetched.layers, c.inFile(path, parameters).layers...)
			}
		}
		return fetched, nil
	}, err
}

func saltclassPillar(s *site.Site, settings data.Value) (fetchFunc, error) {
	inventory, err := saltclass.ForSite(s, settings)
	return func(ctx context.Context, c *compilation) (part, error) {
		node, err := inventory.ForPillar(ctx, c.env)
		if err != nil {
			return part{}, err
		}
		fetched := part{values: node.Pillar()}
		for _, file := range node.Files {
			top, _ := file.Value.(*data.Map)
			fetched.layers = append(fetched.layers, c.located(top.Map("pillars"), file.Pos).layers...)
		}
		return fetched, nil
	}, err
}

func stackPillar(_ *site.Site, settings data.Value) (fetchFunc, error) {
	source, err := stack.New(arguments(settings))
	return func(ctx context.Context, c *compilation) (part, error) {
		values, files, err := source.Build(ctx, c.env)
		fetched := part{values: values}
		for _, file := range files {
			top, _ := file.Value.(*data.Map)
			fetched.layers = append(fetched.layers, c.located(top, file.Pos).layers...)
		}
		return fetched, err
	}, err
}
