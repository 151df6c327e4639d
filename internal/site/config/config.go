// Package config reads Salt's master and minion configuration, and the Saltfile.
package config

import (
	"errors"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Config is the merged configuration, with Salt's defaults filled in.
type Config struct {
	Opts       *data.Map
	Dir        string // the config folder
	Masterless bool

	given     *data.Map // Opts less the defaults
	positions map[string]diag.Pos
}

// Load reads master and master.d, or if masterless minion and minion.d.
// Each of over, such as the Saltfile and the flags, beats the ones before it.
func Load(dir string, masterless bool, over ...*Layer) (*Config, error) {
	return LoadMoved(relocate.Move{}, dir, masterless, over...)
}

// LoadMoved is [Load] for a site that is read from a copy of its work tree.
func LoadMoved(move relocate.Move, dir string, masterless bool, over ...*Layer) (*Config, error) {
	dir = move.Path(dir)
	layer, err := readFolder(move, dir, fileName(masterless))
	if err != nil {
		return nil, err
	}
	for _, above := range over {
		layer.Replace(above)
	}
	c := &Config{Opts: defaults(masterless), Dir: dir, Masterless: masterless, given: layer.Opts, positions: layer.positions}
	for key, value := range layer.Opts.All() {
		// A key with nothing after it, as when its items are commented out, says nothing.
		if value != nil || !c.Opts.Has(key) {
			c.Opts.Set(key, value)
		}
	}
	if c.Opts.Get("saltenv") == nil {
		c.Opts.Set("saltenv", c.Opts.Get("environment"))
	}
	if err := errors.Join(c.checkShapes(), c.refuseUnsupported(), c.refuseSlips()); err != nil {
		return nil, err
	}
	err = c.placePaths(layer.Opts)
	c.relocate(move)
	return c, err
}

func fileName(masterless bool) string {
	if masterless {
		return "minion"
	}
	return "master"
}

// Decode fills a struct tagged for package arg from the keys that it names.
// Errors name the file and line.
func (c *Config) Decode(into any) error {
	target := reflect.ValueOf(into).Elem()
	var errs []error
	for _, param := range arg.SpecOf(target.Type()).Params {
		for _, key := range append([]string{param.Name}, param.Aliases...) {
			value := c.Opts.Get(key)
			if value == nil {
				continue
			}
			if err := arg.Decode(target.FieldByIndex(param.Field.Index).Addr().Interface(), value); err != nil {
				errs = append(errs, diag.Errorf(c.Pos(key), "%s %w", key, err))
			}
			break
		}
	}
	return errors.Join(errs...)
}

// Pos returns where a top-level key was set. It is empty for a default or a flag.
func (c *Config) Pos(key string) diag.Pos { return c.positions[key] }
