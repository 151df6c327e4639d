package tops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/reclass"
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
}

// loadModules returns the configured modules in Salt's load order, which is
// not the config's: custom ones, then the built-in ones, each by name.
func loadModules(s *site.Site, configured *data.Map) ([]topModule, error) {
	var custom, builtin []topModule
	for key, settings := range configured.All() {
		name := data.Str(key)
		load := builtins[name]
		if load == nil {
			custom = append(custom, topModule{name, customModule(s, name)})
			continue
		}
		ask, err := load(s, settings)
		if err != nil {
			return nil, diag.Errorf(s.Config.Pos("master_tops"), "master_tops %s: %w", name, err)
		}
		builtin = append(builtin, topModule{name, ask})
	}
	byName := func(a, b topModule) int { return cmp.Compare(a.name, b.name) }
	slices.SortFunc(custom, byName)
	slices.SortFunc(builtin, byName)
	return append(custom, builtin...), nil
}

// customModule resolves a name that is not built in.
func customModule(_ *site.Site, name string) askFunc {
	return func(context.Context, *module.Env) (answer, error) {
		return nil, fmt.Errorf("there is no such module%s", diag.Suggest(name, slices.Sorted(maps.Keys(builtins))))
	}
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
