package pillar

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site/stores"
)

// compilation is the work for one host.
type compilation struct {
	*Compiler
	env    *module.Env
	faults []error
	// explaining is the path that pillar.explain asks about, or nil.
	explaining []string
}

// compileIn works in a copy of env whose files are the pillar roots.
func (c *Compiler) compileIn(ctx context.Context, env module.Env, override *data.Map, explaining []string) (layered, error) {
	env.Files = c.site.PillarFiles
	if c.settings.SafeErrors {
		ctx = render.WithoutExcerpts(ctx)
	}
	return (&compilation{Compiler: c, env: &env, explaining: explaining}).compile(ctx, override)
}

func (c *compilation) fail(err error) { c.faults = append(c.faults, err) }

func (c *compilation) compile(ctx context.Context, override *data.Map) (layered, error) {
	given := c.single("pillar=", data.Clone(override))
	// Salt also merges pillar= early, which shows in what external pillars see and in the order of joined lists.
	early := layered{values: given.values}
	var pillar layered
	if c.settings.ExternalFirst {
		external := c.addExternals(ctx, early)
		if len(c.faults) > 0 {
			return layered{}, errors.Join(c.faults...)
		}
		c.env.Pillar = external.values
		pillar = c.merge(external, c.addTree(ctx, early))
	} else {
		pillar = c.addExternals(ctx, c.merge(c.addTree(ctx, early), early))
	}
	if len(c.faults) > 0 {
		return layered{}, errors.Join(c.faults...)
	}
	if c.settings.WithOpts {
		master := c.single("pillar_opts", data.NewMap("master", c.publicOpts()))
		pillar = layered{nested.Merge(pillar.values, master.values, nested.Overwrite, false), append(pillar.layers, master.layers...)}
	}
	if c.settings.MergeStatic && c.settings.Static.Len() > 0 {
		pillar = c.merge(c.single(c.site.Config.Pos("pillar").String(), data.Clone(c.settings.Static)), pillar)
	}
	pillar = c.merge(pillar, given)
	if err := c.decryptKeys(ctx, pillar.values); err != nil {
		return layered{}, err
	}
	return pillar, nil
}

// publicOpts returns the config for pillar_opts, less what would let one host reach or list the others, or read a store.
func (c *compilation) publicOpts() *data.Map {
	opts := data.NewMap("saltversion", c.env.Grains.Get("saltversion"))
	for _, key := range c.env.Opts.Keys() {
		switch key {
		case "grains", "ssh_passwd", "ssh_priv_passwd", "roster_defaults", "inventory_groups":
		default:
			if value := c.env.Opts.Get(key); !stores.IsSetting(data.Str(key), value) {
				opts.Set(key, value)
			}
		}
	}
	return opts
}
