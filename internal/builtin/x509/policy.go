package x509

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
)

const policiesKey = "x509_signing_policies"

// findPolicy returns a signing policy from the pillar, or else from where config.get looks.
func findPolicy(env *module.Env, name string) (*data.Map, error) {
	var known []string
	for _, source := range []*data.Map{env.Pillar, env.Opts, env.Grains, env.Pillar.Map("master")} {
		policies := source.Map(policiesKey)
		if found := policies.Get(name); data.Truth(found) {
			var policy arg.Pairs
			err := policy.Decode(found)
			return policy.Copy(), err
		}
		for _, key := range policies.Keys() {
			known = append(known, data.Str(key))
		}
	}
	return nil, errors.New("it is not under " + policiesKey + " in the pillar or the config" + diag.Suggest(name, known))
}

// Consults returns what the state takes from the pillar or the config when it runs.
func (c certificateSpec) Consults(env *module.Env) data.Value {
	if c.Policy == "" {
		return nil
	}
	policy, _ := findPolicy(env, c.Policy) // the run reports one that is missing
	return data.NewMap("signing_policy", policy.Copy())
}

// underPolicy returns the arguments with those of their signing policy laid over them.
func (c certificateSpec) underPolicy(env *module.Env) (_ certificateSpec, err error) {
	if c.Policy == "" {
		return c, nil
	}
	policy, err := findPolicy(env, c.Policy)
	var ruled certificateSpec
	if err == nil {
		policy.Delete("minions") // it limits who may ask a ca_server
		_, err = arg.Bind(&ruled, arg.List{Keywords: policy})
	}
	if err != nil {
		return c, fmt.Errorf("the signing policy %s: %w", c.Policy, err)
	}
	whole := joinSubjects(ruled.Whole, c.Whole)
	// A whole subject would beat the parts that the policy has set.
	if parts := ruled.subject; parts.Whole == nil && parts != (subject{}) {
		whole = nil
	}
	_, err = arg.Bind(&c, arg.List{Keywords: policy})
	c.Whole = whole
	return c, err
}

// joinSubjects merges two maps or two lists. Otherwise the policy's subject wins.
func joinSubjects(ruled, own data.Value) data.Value {
	switch ruled := ruled.(type) {
	case nil:
		return own
	case *data.Map:
		if own, ok := own.(*data.Map); ok {
			joined := own.Copy()
			joined.Update(ruled)
			return joined
		}
	case *data.List:
		if own, ok := own.(*data.List); ok {
			return &data.List{Items: slices.Concat(ruled.Items, own.Items)}
		}
	}
	return ruled
}
