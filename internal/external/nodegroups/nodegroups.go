// Package nodegroups is the external pillar that lists a host's groups under one key.
package nodegroups

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// Source is one ext_pillar entry.
type Source struct {
	Key string `arg:"pillar_name"`

	site *site.Site
}

// New checks the settings of an entry.
func New(s *site.Site, settings data.Value) (*Source, error) {
	source := &Source{Key: "nodegroups", site: s}
	err := external.Bind(source, settings)
	if err == nil && source.Key == "" {
		err = errors.New("pillar_name is empty")
	}
	return source, err
}

// PillarFor implements [external.Pillar].
func (s *Source) PillarFor(_ context.Context, env *module.Env) (external.PillarData, error) {
	groups, err := match.Groups(s.site.Subject(env))
	return external.PillarData{Values: data.NewMap(s.Key, groups)}, err
}
