package manual

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
	"github.com/xssh/xssh/internal/glob"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/state"
)

func init() {
	module.Register("sys.doc", module.Pure, patterns{}, doc)
	module.Register("sys.state_doc", module.Pure, patterns{}, stateDoc)
	module.Register("sys.list_functions", module.Pure, patterns{}, listFunctions)
	module.Register("sys.list_state_functions", module.Pure, patterns{}, listStateFunctions)
	module.Register("sys.list_modules", module.Pure, patterns{}, listModules)
	module.Register("sys.list_state_modules", module.Pure, patterns{}, listStateModules)
}

type patterns struct {
	Names []string `arg:"names,rest"` // Modules, functions or globs; without any, all.
}

func (p patterns) pick(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return len(p.Names) > 0 && !slices.ContainsFunc(p.Names, func(pattern string) bool {
			return glob.Match(pattern, name) || strings.TrimSuffix(pattern, ".") == module.Family(name)
		})
	})
}

func families(names []string) []string {
	for i, name := range names {
		names[i] = module.Family(name)
	}
	return slices.Compact(names)
}

func (p patterns) describe(names []string, describe func(string) entry) (*data.Map, error) {
	texts := new(data.Map)
	for _, name := range p.pick(slices.Clone(names)) {
		texts.Set(name, describe(name).text())
	}
	if texts.Len() == 0 {
		return nil, fmt.Errorf("nothing is called %q%s", p.Names[0], diag.Suggest(p.Names[0], names))
	}
	return texts, nil
}

// doc describes execution functions and their arguments.
func doc(_ context.Context, _ *module.Env, p patterns) (*data.Map, error) {
	return p.describe(module.Names(), embedded().ofFunction)
}

// stateDoc describes state functions and their arguments.
func stateDoc(_ context.Context, _ *module.Env, p patterns) (*data.Map, error) {
	return p.describe(state.Names(), embedded().ofState)
}

// listFunctions lists the built-in execution functions.
func listFunctions(_ context.Context, _ *module.Env, p patterns) ([]string, error) {
	return p.pick(module.Names()), nil
}

// listStateFunctions lists the built-in state functions.
func listStateFunctions(_ context.Context, _ *module.Env, p patterns) ([]string, error) {
	return p.pick(state.Names()), nil
}

// listModules lists the modules of the built-in execution functions.
func listModules(_ context.Context, _ *module.Env, p patterns) ([]string, error) {
	return p.pick(families(module.Names())), nil
}

// listStateModules lists the modules of the built-in state functions.
func listStateModules(_ context.Context, _ *module.Env, p patterns) ([]string, error) {
	return p.pick(families(state.Names())), nil
}
