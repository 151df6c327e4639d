package manual

import (
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/builtin/sys"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("sys.doc", module.Pure, sys.Patterns{}, doc, module.NoPillar, module.NamesFunctions)
	module.Register("sys.state_doc", module.Pure, sys.Patterns{}, stateDoc, module.NoPillar, module.NamesStates)
}

// doc describes execution functions and their arguments.
func doc(_ context.Context, _ *module.Env, p sys.Patterns) (*data.Map, error) {
	if len(p.Pick(module.Names())) == 0 && len(p.Pick(state.Names())) > 0 {
		return nil, fmt.Errorf("%s is a state, which sys.state_doc describes", p.Names[0])
	}
	return texts(p, module.Names(), embedded().ofFunction)
}

// stateDoc describes state functions and their arguments.
func stateDoc(_ context.Context, _ *module.Env, p sys.Patterns) (*data.Map, error) {
	return texts(p, state.Names(), embedded().ofState)
}

func texts(p sys.Patterns, names []string, describe func(string) entry) (*data.Map, error) {
	found := new(data.Map)
	for _, name := range p.Pick(slices.Clone(names)) {
		found.Set(name, describe(name).text())
	}
	if found.Len() == 0 {
		return nil, fmt.Errorf("nothing is called %q%s", p.Names[0], diag.Suggest(p.Names[0], names))
	}
	return found, nil
}
