package statetop

import (
	"cmp"
	"context"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// answer is what a top module says: the SLS names of each saltenv.
type answer []envAnswer

type envAnswer struct {
	saltenv string
	states  []string
}

func (a answer) from(o origin) *Top {
	top := new(Top)
	for _, part := range a {
		env := top.in(part.saltenv)
		for _, sls := range part.states {
			env.states = append(env.states, assignment{sls, []origin{o}})
		}
	}
	return top
}

type askFunc func(ctx context.Context, env *module.Env) (answer, error)

type topModule struct {
	name string
	ask  askFunc
}

// builtins holds, by name, what checks a module's settings and returns it.
var builtins = map[string]func(s *site.Site, settings data.Value) (askFunc, error){
	"ext_nodes": extNodes,
	"reclass":   reclassTop,
	"saltclass": saltclassTop,
}

// loadModules returns the configured modules in Salt's load order, which is
// not the config's: custom ones as they were found, then the built-in ones by name.
func loadModules(s *site.Site, configured *data.Map) ([]topModule, error) {
	var modules []topModule
	for key, settings := range configured.All() {
		name := data.Str(key)
		load := builtins[name]
		if load == nil || s.Plugins.Offers(plugin.Tops, name+".top") {
			load = customModule(name)
		}
		ask, err := load(s, settings)
		if err != nil {
			return nil, diag.Errorf(s.Config.Pos("master_tops"), "master_tops %s: %w", name, err)
		}
		modules = append(modules, topModule{name, ask})
	}
	custom := s.Plugins.Sources(plugin.Tops)
	place := func(m topModule) uint { // what is not custom is at -1, which is last
		return uint(slices.IndexFunc(custom, func(source plugin.Source) bool { return slices.Contains(source.Families, m.name) }))
	}
	slices.SortFunc(modules, func(a, b topModule) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.name, b.name)) })
	return modules, nil
}

func reclassTop(s *site.Site, settings data.Value) (askFunc, error) {
	inventory, err := reclass.ForSite(s, settings)
	return func(_ context.Context, env *module.Env) (answer, error) {
		node, err := inventory.Node(env.ID)
		if err != nil {
			return nil, err
		}
		return answer{{node.Environment, node.Applications}}, nil
	}, err
}

func saltclassTop(s *site.Site, settings data.Value) (askFunc, error) {
	inventory, err := saltclass.ForSite(s, settings)
	return func(ctx context.Context, env *module.Env) (answer, error) {
		saltenv, states, err := inventory.ForTop(ctx, env)
		return answer{{saltenv, states}}, err
	}, err
}
