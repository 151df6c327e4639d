// Package pillar says which data a host gets: the pillar tree, external pillars, and their merge.
package pillar

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site"
)

// Compiler answers for any number of hosts at once.
type Compiler struct{}

// ForSite checks the pillar settings of a site.
func ForSite(s *site.Site) (*Compiler, error) { panic("unwritten") }

// Compile returns one host's pillar, which is the caller's to change. override is pillar= and may be nil.
func (c *Compiler) Compile(ctx context.Context, target data.Target, override *data.Map) (*data.Map, error) {
	panic("unwritten")
}

// Explain compiles as Compile does and returns what pillar.explain prints for a key such as a:b.
func (c *Compiler) Explain(ctx context.Context, target data.Target, override *data.Map, key, delimiter string) (*data.Map, error) {
	panic("unwritten")
}
