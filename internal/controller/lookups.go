package controller

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/pillar"
)

// PillarOf compiles the pillar of any id without connecting, from the grains last seen, the roster's, and those given.
func (c *Controller) PillarOf(ctx context.Context, given data.Target) (*data.Map, error) {
	seen, err := c.seen.Load(given.ID)
	if err != nil {
		return nil, err
	}
	overlay := given.Grains
	given.Grains = seen.Grains
	target, err := c.Roster.Complete(given)
	if err != nil {
		return nil, err
	}
	target.Grains.Update(overlay)
	return pillar.CompileIn(ctx, c.pillar, c.unobserved(false).siteEnv(target), nil)
}

// Mine answers mine.get for the controller itself.
func (c *Controller) Mine(ctx context.Context, args arg.List, offline bool) (data.Value, error) {
	return c.unobserved(offline).mineGet(ctx, "", args, false)
}
