package postgres

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("postgres_privileges.present", Privileges{access: defaultAccess})
	state.Register("postgres_privileges.absent", NoPrivileges{access: defaultAccess})
}

// Privileges grants a role privileges on an object, or makes it a member of a group.
type Privileges struct {
	access
	GrantOption bool `arg:"grant_option"` // With the right to pass them on.
	Server
}

// Plan implements [state.State].
func (s Privileges) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	gaps, err := client.Lacking(ctx, s.access, s.GrantOption)
	if err != nil {
		return state.Postpone(env, err)
	}
	return planGaps(gaps, "grant", s.Role, "Present", func(ctx context.Context) (bool, error) {
		return client.Grant(ctx, s.access, s.GrantOption)
	}), nil
}

// NoPrivileges revokes those of the privileges that a role holds, or its membership of a group.
type NoPrivileges struct {
	access
	Server
}

// Plan implements [state.State].
func (s NoPrivileges) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	gaps, err := client.Held(ctx, s.access)
	if err != nil && (!s.InsideDatabase() || !goneWithDatabase(ctx, client, err)) {
		return state.Postpone(env, err)
	}
	return planGaps(gaps, "revoke", s.Role, "Absent", func(ctx context.Context) (bool, error) { return client.Revoke(ctx, s.access) }), nil
}

func planGaps(gaps []Gap, verb, role, word string, change func(context.Context) (bool, error)) *state.Plan {
	p, byObject := new(state.Plan), new(data.Map)
	for _, gap := range gaps {
		byObject.Set(gap.Object, gap.Privileges)
	}
	if len(gaps) > 0 {
		p.Add(verb+" privileges of "+role, func(ctx context.Context) error {
			changed, err := change(ctx)
			if changed && err != nil {
				p.Changes.Set(role, "Partly changed")
			}
			return err
		}).Reports(role, word).Predicts(verb, byObject)
	}
	return p
}
