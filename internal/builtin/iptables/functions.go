package iptables

import (
	"context"
	"errors"
	"strconv"

	_ "github.com/xssh/xssh/internal/builtin/config" // for iptables.save_filters
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	chain := chainArgs{Table: filter}
	module.Register("iptables.check", module.ReadsHost, ruleArgs{chainArgs: chain}, check)
	module.Register("iptables.check_chain", module.ReadsHost, chain, chainExists)
	module.Register("iptables.get_policy", module.ReadsHost, chain, getPolicy)
	module.Register("iptables.append", module.ChangesHost, ruleArgs{chainArgs: chain}, appendRule)
	module.Register("iptables.insert", module.ChangesHost, placedArgs{chainArgs: chain}, insertRule)
	module.Register("iptables.delete", module.ChangesHost, placedArgs{chainArgs: chain}, deleteRule)
	module.Register("iptables.new_chain", module.ChangesHost, chain, newChain)
	module.Register("iptables.delete_chain", module.ChangesHost, chain, deleteChain)
	module.Register("iptables.set_policy", module.ChangesHost, policyArgs{chainArgs: chain}, setPolicy)
	module.Register("iptables.flush", module.ChangesHost, flushArgs{Table: filter}, flush)
	module.Register("iptables.save", module.ChangesHost, saveArgs{}, save)
}

type chainArgs struct {
	Table
	Name string `arg:"chain,required"` // The chain.
}

// chainExists reports whether a chain exists.
func chainExists(ctx context.Context, _ *module.Env, a chainArgs) (bool, error) {
	chain, err := a.Chain(ctx, a.Name)
	return chain.Exists, err
}

// getPolicy returns the policy of a built-in chain.
func getPolicy(ctx context.Context, _ *module.Env, a chainArgs) (string, error) {
	chain, err := a.Chain(ctx, a.Name)
	return chain.Policy, err
}

// newChain creates a chain.
func newChain(ctx context.Context, _ *module.Env, a chainArgs) (bool, error) {
	_, err := a.Run(ctx, "--new-chain", a.Name)
	return true, err
}

// deleteChain deletes an empty chain.
func deleteChain(ctx context.Context, _ *module.Env, a chainArgs) (bool, error) {
	if a.Name == "" {
		return false, errors.New("the chain's name is empty")
	}
	_, err := a.Run(ctx, "--delete-chain", a.Name)
	return true, err
}

type ruleArgs struct {
	chainArgs
	Rule string `arg:"rule,required"` // The rule, as iptables takes it.
}

// check reports whether a chain has a rule.
func check(ctx context.Context, _ *module.Env, a ruleArgs) (bool, error) {
	rule, err := shlex.Split(a.Rule)
	if err != nil {
		return false, err
	}
	return a.Has(ctx, a.Name, rule)
}

// appendRule adds a rule to the end of a chain, or returns false if it has it.
func appendRule(ctx context.Context, env *module.Env, a ruleArgs) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, lockPath(env))
	defer unlock()
	if there, err := check(ctx, env, a); there || err != nil {
		return false, err
	}
	rule, _ := shlex.Split(a.Rule)
	_, err := a.Run(ctx, "--append", a.Name, rule...)
	return true, err
}

type placedArgs struct {
	chainArgs
	Position int    `arg:"position"` // The rule's place, from 1.
	Rule     string `arg:"rule"`     // The rule, as iptables takes it.
}

// insertRule puts a rule into a chain, unless it has it.
func insertRule(ctx context.Context, env *module.Env, a placedArgs) (string, error) {
	if a.Position == 0 || a.Rule == "" {
		return "", errors.New("give a position and a rule")
	}
	ctx, unlock := hostfs.Lock(ctx, lockPath(env))
	defer unlock()
	if there, err := check(ctx, env, ruleArgs{a.chainArgs, a.Rule}); there || err != nil {
		return "", err
	}
	rule, _ := shlex.Split(a.Rule)
	return "", a.Insert(ctx, a.Name, a.Position, rule)
}

// deleteRule deletes a rule, by its position or by its text.
func deleteRule(ctx context.Context, _ *module.Env, a placedArgs) (string, error) {
	rule, err := shlex.Split(a.Rule)
	switch {
	case err != nil:
		return "", err
	case (a.Position > 0) == (len(rule) > 0):
		return "", errors.New("give either a position or a rule")
	case a.Position > 0:
		rule = []string{strconv.Itoa(a.Position)}
	}
	return a.Run(ctx, "--delete", a.Name, rule...)
}

type policyArgs struct {
	chainArgs
	Policy string `arg:"policy,required"` // ACCEPT or DROP.
}

// setPolicy sets the policy of a built-in chain.
func setPolicy(ctx context.Context, _ *module.Env, a policyArgs) (string, error) {
	return a.Run(ctx, "--policy", a.Name, a.Policy)
}

type flushArgs struct {
	Table
	Name string `arg:"chain"` // The chain; all unless given.
}

// flush deletes all the rules of a chain or table.
func flush(ctx context.Context, _ *module.Env, a flushArgs) (string, error) {
	return a.Run(ctx, "--flush", a.Name)
}

type saveArgs struct {
	Path   string `arg:"filename"` // The file; the one that the host restores at boot unless given.
	Family Family `arg:"family"`   // ipv4 or ipv6; ipv4 unless given.
}

// save writes the rules in force to a file.
func save(ctx context.Context, env *module.Env, a saveArgs) (_ string, err error) {
	if a.Path == "" {
		if a.Path, err = a.Family.SavedIn(env); err != nil {
			return "", err
		}
	}
	return "Saved to " + a.Path, a.Family.Save(ctx, env, a.Path)
}
