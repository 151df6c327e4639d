package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("iptables.chain_present", ChainPresent{chain{Table: filter}}, state.Undoable)
	state.Register("iptables.chain_absent", ChainAbsent{chain{Table: filter}}, state.Undoable)
	state.Register("iptables.set_policy", SetPolicy{Table: filter}, state.Undoable)
	state.Register("iptables.flush", Flush{Table: filter}, state.Undoable)
}

// saving is a save argument: true, or the file to save to.
type saving struct {
	on   bool
	path string
}

// Decode implements [arg.Decoder].
func (s *saving) Decode(v data.Value) error {
	s.on = data.Truth(v)
	if s.path, _ = v.(string); s.path != "" && !filepath.IsAbs(s.path) {
		return fmt.Errorf("must be true, false or an absolute path, not %q", s.path)
	}
	return nil
}

type savedFile struct {
	family Family
	saving
}

// plan saves the rules after any change, or if the file is behind.
func (f savedFile) plan(ctx context.Context, env *module.Env, p *state.Plan) (err error) {
	if !f.on {
		return nil
	}
	if f.path == "" {
		if f.path, err = f.family.SavedIn(env); err != nil {
			return err
		}
	}
	save := func(ctx context.Context) error { return f.family.Save(ctx, env, f.path) }
	if !p.Empty() {
		// Once no other step is left, the second look compares the file below.
		p.Add("save the rules to "+f.path, save).Always()
		return nil
	}
	saved, errSaved := hostfs.ReadIfAny(f.path)
	live, err := f.family.Dump(ctx, env)
	if before, after := essence(saved), essence(live); before != after {
		p.Add("save the rules to "+f.path, save).Reports("saved", f.path).Predicts("diff", textdiff.Unified(before, after))
	}
	return errors.Join(err, errSaved)
}

func add(p *state.Plan, table Table, summary, command, chain string, args ...string) *state.Step {
	return p.Add(summary, func(ctx context.Context) error {
		_, err := table.Run(ctx, command, chain, args...)
		return err
	})
}

type chain struct {
	Name string `arg:"name,required"` // The chain.
	Table
}

// Validate implements [state.Validator].
func (s chain) Validate() error { return checkChain(s.Table, s.Name) }

// ChainPresent creates a chain.
type ChainPresent struct{ chain }

// Plan implements [state.State].
func (s ChainPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	current, err := s.Chain(ctx, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if !current.Exists {
		add(p, s.Table, "create the chain "+s.Name, "--new-chain", s.Name).Reports(changesKey, s.Name)
	}
	return p, nil
}

// ChainAbsent deletes a chain with its rules, unless another rule leads to it.
type ChainAbsent struct{ chain }

// Plan implements [state.State].
func (s ChainAbsent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	current, err := s.Chain(ctx, s.Name)
	p := new(state.Plan)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case !current.Exists:
		return p, nil
	case current.Policy != "":
		return nil, fmt.Errorf("the chain %s is built in", s.Name)
	}
	// Emptying a chain that then cannot be deleted would change what the host lets through.
	all, err := s.Chain(ctx, "")
	for _, rule := range all.Rules {
		if strings.HasSuffix(rule, " -j "+s.Name) || strings.HasSuffix(rule, " -g "+s.Name) {
			return state.PendingIf(env.EarlierPending, fmt.Errorf("the rule %s still leads to the chain", rule))
		}
	}
	add(p, s.Table, "empty the chain "+s.Name, "--flush", s.Name)
	add(p, s.Table, "delete it", "--delete-chain", s.Name).Reports(changesKey, s.Name)
	return p, err
}

// SetPolicy says what a built-in chain does with a packet that no rule decides.
type SetPolicy struct {
	Name string `arg:"name,required"` // A name for the state.
	Table
	ChainName string `arg:"chain,required"`  // The chain.
	Policy    string `arg:"policy,required"` // ACCEPT or DROP.
	Save      saving `arg:"save"`            // Also write the rules to the file that the host restores at boot, or to this one.

	_ struct{} `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s SetPolicy) Validate() error {
	if s.Policy != "ACCEPT" && s.Policy != "DROP" {
		return fmt.Errorf("the policy must be ACCEPT or DROP, not %q", s.Policy)
	}
	return checkChain(s.Table, s.ChainName)
}

// Plan implements [state.State].
func (s SetPolicy) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	current, err := s.Chain(ctx, s.ChainName)
	if err != nil {
		return state.Postpone(env, err)
	}
	if current.Policy == "" {
		return nil, fmt.Errorf("the table %s has no built-in chain %s", s.Table.Table, s.ChainName)
	}
	p := new(state.Plan)
	if current.Policy != s.Policy {
		add(p, s.Table, "set the policy of "+s.ChainName+" to "+s.Policy, "--policy", s.ChainName, s.Policy).Reports(changesKey, s.Name)
	}
	return p, savedFile{s.Family, s.Save}.plan(ctx, env, p)
}

// Flush deletes all the rules of a chain or table.
type Flush struct {
	Name string `arg:"name,required"` // A name for the state.
	Table
	ChainName string `arg:"chain"` // The chain; all unless given.

	_ struct{} `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s Flush) Validate() error { return checkChain(s.Table, cmp.Or(s.ChainName, "all")) }

// Plan implements [state.State].
func (s Flush) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	current, err := s.Chain(ctx, s.ChainName)
	if err == nil && !current.Exists {
		err = state.Lacks("the table %s has no chain %s", s.Table.Table, s.ChainName)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if len(current.Rules) > 0 {
		add(p, s.Table, "empty "+cmp.Or(s.ChainName, "every chain"), "--flush", s.ChainName).Reports(changesKey, s.Name).Predicts("deleted", current.Rules)
	}
	return p, nil
}
