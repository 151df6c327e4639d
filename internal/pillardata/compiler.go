// Package pillardata says which data a host gets: the pillar tree, external pillars, and their merge.
package pillardata

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
)

// Compiler answers for any number of hosts at once.
type Compiler struct {
	site      *site.Site
	settings  settings
	strategy  nested.Strategy
	tree      *topfile.Tree
	externals []externalPillar
	sealed    []sealedKey
}

type settings struct {
	TopFile          string    `arg:"state_top"`
	Strategy         string    `arg:"pillar_source_merging_strategy"`
	Renderer         string    `arg:"renderer"`
	JoinLists        bool      `arg:"pillar_merge_lists"`
	IncludesOverride bool      `arg:"pillar_includes_override_sls"`
	EnvOrder         []string  `arg:"env_order"`
	ExternalFirst    bool      `arg:"ext_pillar_first"`
	WithOpts         bool      `arg:"pillar_opts"`
	Static           *data.Map `arg:"pillar"`
	MergeStatic      bool      `arg:"ssh_merge_pillar"`
}

// New checks the pillar settings of a site.
func New(s *site.Site) (*Compiler, error) {
	c := &Compiler{site: s, tree: topfile.NewTree(s, s.PillarFiles), settings: settings{MergeStatic: true}}
	err := s.Config.Decode(&c.settings)
	if err != nil {
		return nil, err
	}
	if c.strategy, err = nested.ParseStrategy(c.settings.Strategy, c.settings.Renderer); err != nil {
		return nil, diag.Errorf(s.Config.Pos("pillar_source_merging_strategy"), "pillar_source_merging_strategy: %w", err)
	}
	if c.sealed, err = loadSealedKeys(s.Config); err != nil {
		return nil, err
	}
	c.externals, err = loadExternals(s)
	return c, err
}

// Compile returns one host's pillar, which is the caller's to change. override is pillar= and may be nil.
// Any source that fails is an error: there is never a partial pillar.
func (c *Compiler) Compile(ctx context.Context, target data.Target, override *data.Map) (*data.Map, error) {
	pillar, err := c.compileFor(ctx, target, override, nil)
	return pillar.values, err
}

// compilation is the work for one host.
type compilation struct {
	*Compiler
	env    *module.Env
	faults []error
	// explaining is the path that pillar.explain asks about, or nil.
	explaining []string
}

func (c *Compiler) compileFor(ctx context.Context, target data.Target, override *data.Map, explaining []string) (part, error) {
	env := c.site.Env(target)
	env.Files = c.site.PillarFiles
	return (&compilation{Compiler: c, env: env, explaining: explaining}).compile(ctx, override)
}

func (c *compilation) fail(err error) { c.faults = append(c.faults, err) }

func (c *compilation) compile(ctx context.Context, override *data.Map) (part, error) {
	given := c.single("pillar=", data.Clone(override))
	// Salt also merges pillar= early, which shows in what external pillars see and in the order of joined lists.
	early := part{values: given.values}
	var pillar part
	if c.settings.ExternalFirst {
		external := c.addExternals(ctx, early)
		if len(c.faults) > 0 {
			return part{}, errors.Join(c.faults...)
		}
		c.env.Pillar = external.values
		pillar = c.merge(external, c.addTree(ctx, early))
	} else {
		pillar = c.addExternals(ctx, c.merge(c.addTree(ctx, early), early))
	}
	if len(c.faults) > 0 {
		return part{}, errors.Join(c.faults...)
	}
	if c.settings.WithOpts {
		master := c.single("pillar_opts", data.NewMap("master", c.publicOpts()))
		pillar = part{nested.Merge(pillar.values, master.values, nested.Overwrite, false), append(pillar.layers, master.layers...)}
	}
	if c.settings.MergeStatic && c.settings.Static.Len() > 0 {
		pillar = c.merge(c.single(c.site.Config.Pos("pillar").String(), data.Clone(c.settings.Static)), pillar)
	}
	pillar = c.merge(pillar, given)
	if err := c.decryptKeys(ctx, pillar.values); err != nil {
		return part{}, err
	}
	return pillar, nil
}

// publicOpts returns the config for pillar_opts, less what would let one host reach or list the others.
func (c *compilation) publicOpts() *data.Map {
	opts := data.NewMap("saltversion", c.env.Grains.Get("saltversion"))
	for _, key := range c.env.Opts.Keys() {
		switch key {
		case "grains", "ssh_passwd", "ssh_priv_passwd", "roster_defaults", "inventory_groups":
		default:
			opts.Set(key, c.env.Opts.Get(key))
		}
	}
	return opts
}
