package pillar

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// This file is for xssh's controller. It takes internal types, and is outside the promise of compatibility.

// New checks the pillar settings of a site. It is for xssh's own use.
func New(s *site.Site) (*Compiler, error) {
	c, err := newTreeCompiler(s)
	if err = errors.Join(err, s.Config.CheckPillarRoots()); err != nil {
		return nil, err
	}
	if c.sealed, err = loadSealedKeys(s.Config); err != nil {
		return nil, err
	}
	c.externals, err = loadExternals(s)
	return c, err
}

// CompileIn is [Compiler.Compile] in a fresh environment of the site. It is for xssh's own use.
func CompileIn(ctx context.Context, c *Compiler, env *module.Env, override *data.Map) (*data.Map, error) {
	pillar, err := c.compileIn(ctx, *env, override, nil)
	return pillar.values, err
}

// Explain returns what pillar.explain prints for a key such as a:b: its "value", whether it was "found",
// and the "sources" that set it, in merge order, with secrets hidden. It is for xssh's own use.
func Explain(ctx context.Context, c *Compiler, env *module.Env, override *data.Map, key, delimiter string) (*data.Map, error) {
	return c.explain(ctx, env, override, key, delimiter)
}

// Dirs returns the folders in which the external pillars keep their data. It is for xssh's own use.
func Dirs(c *Compiler) (dirs []string) {
	for _, source := range c.externals {
		if stored, ok := source.Pillar.(external.Stored); ok {
			dirs = append(dirs, stored.Dirs()...)
		}
	}
	return dirs
}
