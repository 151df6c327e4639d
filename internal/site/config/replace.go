package config

import (
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Replace gives keys the values that a store has for them, as if the config had said so itself. It is for before a site opens.
func (c *Config) Replace(values *data.Map) error {
	fallbacks := defaults(c.Masterless)
	for key, value := range values.All() {
		if c.given.Set(key, value); value == nil {
			value = fallbacks.Get(key)
		}
		c.Opts.Set(key, value)
	}
	if values.Has("environment") && c.given.Get("saltenv") == nil {
		c.Opts.Set("saltenv", c.Opts.Get("environment"))
	}
	if err := errors.Join(c.checkShapes(), c.refuseUnsupported()); err != nil {
		return err
	}
	err := c.placePaths(c.given)
	c.relocate(relocate.Of(c.Opts))
	return err
}
