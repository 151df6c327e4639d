package tops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/external/custom"
	"github.com/xssh/xssh/internal/external/extnodes"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// sources is the built-in top modules.
var sources = map[string]opener{
	"ext_nodes": opens(extnodes.New),
	"reclass":   opens(reclass.ForSite),
	"saltclass": opens(saltclass.ForSite),
}

type opener func(s *site.Site, settings data.Value) (external.Top, error)

func opens[S external.Top](open func(*site.Site, data.Value) (S, error)) opener {
	return func(s *site.Site, settings data.Value) (external.Top, error) { return open(s, settings) }
}

type topModule struct {
	name string
	external.Top
}

// loadModules returns the configured modules in Salt's load order, which is
// not the config's: custom ones as they were found, then the built-in ones by name.
func loadModules(s *site.Site, configured *data.Map) ([]topModule, error) {
	var modules []topModule
	for key, settings := range configured.All() {
		name := data.Str(key)
		source, err := loadModule(s, name, settings)
		if err != nil {
			return nil, diag.Errorf(s.Config.Pos("master_tops"), "master_tops %s: %w", name, err)
		}
		modules = append(modules, topModule{name, source})
	}
	own := s.Plugins.Sources(plugin.Tops)
	place := func(m topModule) uint { // what is not custom is at -1, which is last
		return uint(slices.IndexFunc(own, func(source plugin.Source) bool { return slices.Contains(source.Families, m.name) }))
	}
	slices.SortFunc(modules, func(a, b topModule) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.name, b.name)) })
	return modules, nil
}

func loadModule(s *site.Site, name string, settings data.Value) (external.Top, error) {
	if open := sources[name]; open != nil && !s.Plugins.Offers(plugin.Tops, name+".top") {
		return open(s, settings)
	}
	return custom.NewTop(s, name, slices.Sorted(maps.Keys(sources)))
}

func (m topModule) ask(ctx context.Context, env *module.Env) (*assignments, error) {
	answer, err := m.TopFor(ctx, env)
	top := new(assignments)
	for _, states := range answer {
		assigned := top.in(states.Saltenv)
		for _, sls := range states.Names {
			assigned.states = append(assigned.states, assignment{sls, []origin{{module: m.name}}})
		}
	}
	return top, err
}
