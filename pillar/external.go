package pillar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/external/cmdpillar"
	"github.com/xssh/xssh/internal/external/custom"
	"github.com/xssh/xssh/internal/external/filetree"
	"github.com/xssh/xssh/internal/external/nodegroups"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/external/stack"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// sources is the built-in external pillars.
var sources = map[string]opener{
	"cmd_json":   opens(cmdpillar.JSON),
	"cmd_yaml":   opens(cmdpillar.YAML),
	"cmd_yamlex": opens(cmdpillar.Yamlex),
	"file_tree":  opens(filetree.New),
	"nodegroups": opens(nodegroups.New),
	"reclass":    opens(reclass.ForSite),
	"saltclass":  opens(saltclass.ForSite),
	"stack":      opens(stack.New),
}

type opener func(s *site.Site, settings data.Value) (external.Pillar, error)

func opens[S external.Pillar](open func(*site.Site, data.Value) (S, error)) opener {
	return func(s *site.Site, settings data.Value) (external.Pillar, error) { return open(s, settings) }
}

type externalPillar struct {
	name string
	external.Pillar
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
			source, err := loadExternal(s, name, settings)
			if err != nil {
				return nil, diag.Errorf(s.Config.Pos("ext_pillar"), "ext_pillar %s: %w", name, err)
			}
			externals = append(externals, externalPillar{name, source})
		}
	}
	return externals, nil
}

func loadExternal(s *site.Site, name string, settings data.Value) (external.Pillar, error) {
	if open := sources[name]; open != nil && !s.Plugins.Offers(plugin.Pillar, name+".ext_pillar") {
		return open(s, settings)
	}
	return custom.NewPillar(s, name, settings, slices.Sorted(maps.Keys(sources)))
}

// addExternals merges each external pillar over a pillar, in config order.
func (c *compilation) addExternals(ctx context.Context, pillar layered) layered {
	for _, source := range c.externals {
		if len(c.faults) > 0 {
			break // each must be handed the whole pillar so far
		}
		c.env.Pillar = pillar.values
		answer, err := source.PillarFor(ctx, c.env)
		if err != nil {
			c.fail(fmt.Errorf("the external pillar %s failed for %s: %w", source.name, c.env.ID, err))
			break
		}
		pillar.values = c.env.Pillar
		fetched := c.single("ext_pillar "+source.name, answer.Values)
		if c.explaining != nil && answer.Origins != nil {
			var files []layer
			for origin := range answer.Origins {
				files = append(files, c.located(origin.Values, origin.Pos).layers...)
			}
			fetched.layers = append(files, fetched.layers...)
		}
		pillar = c.merge(pillar, fetched)
	}
	return pillar
}
