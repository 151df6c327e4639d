package pillar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/external/gitpillar"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/site/topfile"
)

func openGit(s *site.Site, settings data.Value) (*gitpillar.Source, error) {
	c, err := newTreeCompiler(s)
	if err != nil {
		return nil, err
	}
	return gitpillar.New(s, settings, otherTree{c})
}

// otherTree compiles a tree outside pillar_roots, by the same settings.
type otherTree struct{ *Compiler }

func (t otherTree) Tree(files *roots.Roots) external.Pillar {
	c, s := *t.Compiler, *t.site
	c.site, c.tree, s.PillarFiles = &s, topfile.NewTree(&s, files), files
	return otherTree{&c}
}

func (t otherTree) Merge(lower, upper *data.Map) *data.Map {
	return nested.Merge(lower, upper, t.strategy, t.settings.JoinLists)
}

// PillarFor starts from an empty pillar, as the tree in pillar_roots does.
func (t otherTree) PillarFor(ctx context.Context, env *module.Env) (external.PillarData, error) {
	compile := func(explaining []string) (layered, error) {
		own := *env
		own.Files, own.Pillar = t.site.PillarFiles, new(data.Map)
		c := &compilation{Compiler: t.Compiler, env: &own, explaining: explaining}
		sections, err := c.readTops(ctx)
		if err != nil {
			return layered{}, fmt.Errorf("pillar top file: %w", err)
		}
		// Branches often share one top file, with a section for each.
		if len(sections) > 0 && !sections.Has(env.Saltenv) {
			return layered{}, fmt.Errorf("it is the environment %s, but its top file is only for %s; the setting env puts it in another", env.Saltenv, sections[0].Saltenv)
		}
		sections = slices.DeleteFunc(sections, func(section topfile.Section) bool { return section.Saltenv != env.Saltenv })
		pillar := c.addSections(ctx, layered{values: new(data.Map)}, sections)
		return pillar, errors.Join(c.faults...)
	}
	pillar, err := compile(nil)
	return external.PillarData{Values: pillar.values, Origins: func(yield func(external.Origin) bool) {
		explained, _ := compile([]string{""}) // it has just compiled
		for _, l := range explained.layers {
			if !yield(external.Origin{Values: l.values, Pos: l.pos}) {
				return
			}
		}
	}}, err
}
