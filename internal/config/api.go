// Package config reads Salt's master and minion configuration.
package config

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
)

// Config is the merged configuration, with Salt's defaults filled in.
type Config struct {
	Opts       *data.Map
	Dir        string // the config folder
	Masterless bool
}

// Load reads master and master.d, or if masterless minion and minion.d.
func Load(dir string, masterless bool) (*Config, error) { panic("unwritten") }

// New returns the defaults under the given options, without reading any file.
func New(opts *data.Map, masterless bool) (*Config, error) { panic("unwritten") }

// Decode fills a struct tagged for package arg from the keys that it names. Errors name the file and line.
func (c *Config) Decode(into any) error { panic("unwritten") }

// Pos returns where a top-level key was set.
func (c *Config) Pos(key string) diag.Pos { panic("unwritten") }
