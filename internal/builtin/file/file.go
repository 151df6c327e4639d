package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Ownership is the arguments that name an owner.
type Ownership struct {
	User  hostfs.Account `arg:"user"`          // The user to own it, by name or number.
	Group hostfs.Account `arg:"group"`         // The group to own it, by name or number.
	Owner hostfs.Account `arg:"owner,keyword"` // Another name for user.

	_ struct{} `inert:"win_owner win_perms win_deny_perms win_inheritance win_perms_reset"`
}

func (o Ownership) resolve(env *module.Env) (hostfs.Perms, error) {
	if !o.User.Given() {
		o.User = o.Owner
	}
	return hostfs.Resolve(o.User, o.Group, env.Test)
}

func absolutePair(first, second string) (string, string, error) {
	first, firstErr := hostfs.Absolute(first)
	second, secondErr := hostfs.Absolute(second)
	return first, second, errors.Join(firstErr, secondErr)
}

// missing is the answer of a state that needs a path which is not there.
func missing(ctx context.Context, env *module.Env, path string) (*state.Plan, error) {
	return state.PendingIf(env.Test && state.MayAppear(ctx, path), fmt.Errorf("%s does not exist", path))
}

// needParent refuses a path whose folder is missing and may not be created. A dry run assumes that an earlier state creates it.
func needParent(env *module.Env, path string, makeDirs bool) error {
	exists, err := hostfs.DirExists(filepath.Dir(path))
	if err == nil && !exists && !makeDirs && !env.Test {
		return fmt.Errorf("the parent directory %s does not exist, and makedirs is not set", filepath.Dir(path))
	}
	return err
}

// withParent returns a step that creates the missing folders above a path, and then acts.
func withParent(path string, perms hostfs.Perms, act func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := hostfs.MakeDirs(ctx, filepath.Dir(path), perms); err != nil {
			return err
		}
		return act(ctx)
	}
}

// nest makes the whole of one plan a step of another, with its changes under a key.
func nest(p *state.Plan, key string, inner *state.Plan) {
	if inner.Empty() {
		return
	}
	p.Add("update "+key, func(ctx context.Context) error {
		result := inner.Apply(ctx)
		if result.Changes.Len() > 0 {
			p.Changes.Set(key, result.Changes)
		}
		if result.Outcome == state.Failed {
			return errors.New(result.Comment)
		}
		return nil
	}).Predicts(key, inner.Predict().Changes)
}
