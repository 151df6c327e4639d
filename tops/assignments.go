package tops

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// assignments is one host's answer.
type assignments struct{ envs []*envStates }

type envStates struct {
	saltenv string
	states  []assignment
}

type assignment struct {
	sls     string
	origins []origin
}

// origin is a top module, or a target in a top file.
type origin struct {
	module string
	pos    diag.Pos
	target string
}

// Saltenvs returns the environments that have an answer, in the order in which they run.
func (t *assignments) Saltenvs() []string {
	names := make([]string, len(t.envs))
	for i, env := range t.envs {
		names[i] = env.saltenv
	}
	return names
}

// States returns the SLS names of one environment, in order. Globs are not expanded.
func (t *assignments) States(saltenv string) []string {
	var names []string
	for _, env := range t.envs {
		if env.saltenv == saltenv {
			for _, state := range env.states {
				names = append(names, state.sls)
			}
		}
	}
	return names
}

// Matches returns saltenv to SLS names, as state.show_top prints it.
func (t *assignments) Matches() *data.Map {
	matches := new(data.Map)
	for _, env := range t.envs {
		matches.Set(env.saltenv, t.States(env.saltenv))
	}
	return matches
}

// Explain returns what state.explain_top prints: for each saltenv and SLS, every source that assigned it.
func (t *assignments) Explain() *data.Map {
	explanation := new(data.Map)
	for _, env := range t.envs {
		bySLS := new(data.Map)
		for _, state := range env.states {
			sources, ok := bySLS.Get(state.sls).(*data.List)
			if !ok {
				sources = new(data.List)
				bySLS.Set(state.sls, sources)
			}
			for _, o := range state.origins {
				sources.Append(o.describe())
			}
		}
		explanation.Set(env.saltenv, bySLS)
	}
	return explanation
}

func (o origin) describe() *data.Map {
	if o.module != "" {
		return data.NewMap("source", "master_tops "+o.module)
	}
	return data.NewMap("source", o.pos.String(), "target", o.target)
}

func (t *assignments) in(saltenv string) *envStates {
	for _, env := range t.envs {
		if env.saltenv == saltenv {
			return env
		}
	}
	env := &envStates{saltenv: saltenv}
	t.envs = append(t.envs, env)
	return env
}

// extend adds another answer after this one's names, or before them.
// The later list loses the names that the earlier one has.
func (t *assignments) extend(other *assignments, otherFirst bool) {
	for _, added := range other.envs {
		env := t.in(added.saltenv)
		first, second := env.states, added.states
		if otherFirst {
			first, second = second, first
		}
		env.states = slices.Clone(first)
		for _, state := range second {
			if i := slices.IndexFunc(first, func(a assignment) bool { return a.sls == state.sls }); i >= 0 {
				env.states[i].origins = slices.Concat(env.states[i].origins, state.origins)
			} else {
				env.states = append(env.states, state)
			}
		}
	}
}
