// Package sys lists the built-in functions and their modules. Package manual describes them.
package sys

import (
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("sys.list_functions", module.Pure, Patterns{}, listFunctions, module.NoPillar)
	module.Register("sys.list_state_functions", module.Pure, Patterns{}, listStateFunctions, module.NoPillar)
	module.Register("sys.list_modules", module.Pure, Patterns{}, listModules, module.NoPillar)
	module.Register("sys.list_state_modules", module.Pure, Patterns{}, listStateModules, module.NoPillar)
}

// Patterns chooses among functions or modules.
type Patterns struct {
	Names []string `arg:"names,rest"` // Modules, functions or globs; without any, all.
}

// Pick removes the names that no pattern matches.
func (p Patterns) Pick(names []string) []string {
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

// listFunctions lists the built-in execution functions.
func listFunctions(_ context.Context, _ *module.Env, p Patterns) ([]string, error) {
	return p.Pick(module.Names()), nil
}

// listStateFunctions lists the built-in state functions.
func listStateFunctions(_ context.Context, _ *module.Env, p Patterns) ([]string, error) {
	return p.Pick(state.Names()), nil
}

// listModules lists the modules of the built-in execution functions.
func listModules(_ context.Context, _ *module.Env, p Patterns) ([]string, error) {
	return p.Pick(families(module.Names())), nil
}

// listStateModules lists the modules of the built-in state functions.
func listStateModules(_ context.Context, _ *module.Env, p Patterns) ([]string, error) {
	return p.Pick(families(state.Names())), nil
}
