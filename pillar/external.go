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
	"github.com/xssh/xssh/internal/external/vault"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// sources is the built-in external pillars.
var sources = map[string]opener{
	"cmd_json":   opens(cmdpillar.JSON),
	"cmd_yaml":   opens(cmdpillar.YAML),
	"cmd_yamlex": opens(cmdpillar.Yamlex),
	"file_tree":  opens(filetree.New),
	"git":        opens(openGit),
	"nodegroups": opens(nodegroups.New),
	"reclass":    opens(reclass.ForSite),
	"saltclass":  opens(saltclass.ForSite),
	"stack":      opens(stack.New),
	"vault":      opens(vault.New),
}

type opener func(s *site.Site, settings data.Value) (external.Pillar, error)

func opens[S external.Pillar](open func(*site.Site, data.Value) (S, error)) opener {
	return func(s *site.Site, settings data.Value) (external.Pillar, error) { return open(s, settings) }
}

type externalPillar struct {
	name   string
	secret bool // all that it gives is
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
		entry, allSecret := takeSecretMark(entry)
		if entry.Has("secret") && entry.Len() > 1 || allSecret && entry.Len() == 0 {
			return nil, diag.Errorf(s.Config.Pos("ext_pillar"), "ext_pillar: secret must be True or False, in the item of the source that it marks")
		}
		for key, settings := range entry.All() {
			name, secret := data.Str(key), false
			if keywords, ok := settings.(*data.Map); ok {
				settings, secret = takeSecretMark(keywords)
			}
			if slices.Contains(configured.Excluded, name) {
				continue
			}
			source, err := loadExternal(s, name, settings)
			if err != nil {
				return nil, diag.Errorf(s.Config.Pos("ext_pillar"), "ext_pillar %s: %w", name, err)
			}
			externals = append(externals, externalPillar{name, secret || allSecret, source})
		}
	}
	return externals, nil
}

// takeSecretMark returns a map without "secret: True" or "secret: False". Any other value is the source's own setting.
func takeSecretMark(settings *data.Map) (*data.Map, bool) {
	marked, isMark := settings.Get("secret").(bool)
	if isMark {
		settings = settings.Copy()
		settings.Delete("secret")
	}
	return settings, marked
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
			c.fail(fmt.Errorf("the external pillar %s failed for %s: %w", source.name, c.env.ID, c.withoutValues(err)))
			break
		}
		if source.secret {
			c.env.Secrets.AddAll(answer.Values)
			c.noteEdits(pillar.values, c.env.Pillar)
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

// noteEdits takes as secret what a source has written into the pillar that it was handed.
func (c *compilation) noteEdits(before, after *data.Map) {
	if before == after {
		return
	}
	for key, value := range after.All() {
		if inner, ok := value.(*data.Map); ok {
			c.noteEdits(before.Map(key), inner)
		} else if !data.Equal(before.Get(key), value) {
			c.env.Secrets.AddAll(value)
		}
	}
}
