package pillar

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
)

// newTreeCompiler returns a compiler that has no external pillars yet.
func newTreeCompiler(s *site.Site) (*Compiler, error) {
	c := &Compiler{site: s, tree: topfile.NewTree(s, s.PillarFiles), settings: settings{MergeStatic: true, SafeErrors: true}}
	err := s.Config.Decode(&c.settings)
	if err != nil {
		return nil, err
	}
	if c.strategy, err = nested.ParseStrategy(c.settings.Strategy, c.settings.Renderer); err != nil {
		return nil, diag.Errorf(s.Config.Pos("pillar_source_merging_strategy"), "pillar_source_merging_strategy: %w", err)
	}
	return c, nil
}

// addTree merges the SLS that the pillar top files assign over a pillar.
func (c *compilation) addTree(ctx context.Context, pillar layered) layered {
	sections, err := c.readTops(ctx)
	if err != nil {
		c.fail(fmt.Errorf("pillar top file: %w", c.withoutValues(err)))
		return pillar
	}
	return c.addSections(ctx, pillar, sections)
}

func (c *compilation) addSections(ctx context.Context, pillar layered, sections topfile.Merged) layered {
	merger := c.newMerger()
	for _, section := range sections {
		items, err := c.assigned(section)
		if err != nil {
			c.fail(fmt.Errorf("pillar top file: %w", err))
			continue
		}
		loader := slsLoader{compilation: c, section: section, seen: map[string]layered{}}
		for _, item := range items {
			for _, name := range orItself(loader.expand(ctx, item.Name), item.Name) {
				pillar = c.mergeBy(merger, pillar, loader.load(ctx, name, nil, item.Pos))
			}
		}
	}
	return pillar
}

// readTops returns the sections that count for this host, in merge order.
func (c *compilation) readTops(ctx context.Context) (topfile.Merged, error) {
	var merged topfile.Merged
	for _, saltenv := range c.environments() {
		files, err := c.tree.Read(ctx, c.env, saltenv, c.settings.TopFile)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			for _, section := range file.Sections {
				if c.env.Pillarenv == "" || section.Saltenv == c.env.Pillarenv {
					merged.Add(section, topfile.Replace)
				}
			}
		}
	}
	rank := func(s topfile.Section) uint { return uint(slices.Index(c.settings.EnvOrder, s.Saltenv)) } // the unlisted come last
	slices.SortStableFunc(merged, func(a, b topfile.Section) int { return cmp.Compare(rank(a), rank(b)) })
	return merged, nil
}

// environments returns those whose top file is read.
func (c *compilation) environments() []string {
	roots, current := c.site.PillarFiles, cmp.Or(c.env.Saltenv, "base")
	if pinned := c.env.Pillarenv; pinned != "" {
		if !roots.HasEnv(pinned) && !c.site.Git.HasPillarenv(pinned) {
			c.tree.Warn(diag.Pos{}, "pillar_roots has no environment "+pinned+", so the pillar tree gives nothing")
		}
		return []string{pinned}
	}
	if c.strategy == nested.None {
		return []string{current}
	}
	saltenvs := slices.Clone(roots.Envs())
	if !slices.Contains(saltenvs, current) {
		saltenvs = append(saltenvs, current) // it has files only by way of __env__
	}
	if i := slices.Index(saltenvs, "base"); i > 0 {
		saltenvs = slices.Insert(slices.Delete(saltenvs, i, i+1), 0, "base")
	}
	return saltenvs
}

// assigned returns the names that a section gives the host, each at its first match.
func (c *compilation) assigned(section topfile.Section) ([]topfile.Item, error) {
	matching, err := c.tree.Matching(c.env, section.Entries, topfile.PassRetired)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(matching, func(a, b *topfile.Entry) int { return cmp.Compare(a.Order, b.Order) })
	var items []topfile.Item
	named := map[string]bool{}
	for _, entry := range matching {
		for _, item := range entry.Items {
			if item.Subfilter != nil || item.Saltenv != "" {
				c.tree.Warn(item.Pos, cmp.Or(item.Saltenv, "subfilter")+" means nothing in a pillar top file, so its line is skipped")
			} else if !named[item.Name] {
				items, named[item.Name] = append(items, item), true
			}
		}
	}
	return items, nil
}
