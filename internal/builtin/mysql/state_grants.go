package mysql

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("mysql_grants.present", Grants{granting: granting{Grant: defaultGrant}})
	state.Register("mysql_grants.absent", NoGrants{Grant: defaultGrant})
}

// Grants gives an account privileges on a database or table.
type Grants struct {
	Name string `arg:"name,required"` // A label for the grant.
	granting
	connection
}

// Plan implements [state.State].
func (s Grants) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return planStatements(ctx, env, s.connection, "grant privileges on "+s.Database+" to "+s.User, s.Name, "Present", s.Pending)
}

// NoGrants revokes those of the privileges that an account holds on a database or table.
type NoGrants struct {
	Name string `arg:"name,required"` // A label for the grant.
	Grant
	connection
}

// Plan implements [state.State].
func (s NoGrants) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return planStatements(ctx, env, s.connection, "revoke privileges on "+s.Database+" from "+s.User, s.Name, "Absent",
		func(ctx context.Context, client Client) ([]string, error) { return client.ToRevoke(ctx, s.Grant) })
}

func planStatements(ctx context.Context, env *module.Env, to connection, summary, name, word string,
	pending func(context.Context, Client) ([]string, error),
) (*state.Plan, error) {
	client, err := to.Connect(ctx, env)
	if err != nil {
		return state.Postpone(env, err)
	}
	statements, err := pending(ctx, client)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if len(statements) > 0 {
		p.Add(summary, func(ctx context.Context) error {
			err := client.Settle(ctx, func(ctx context.Context) ([]string, error) { return pending(ctx, client) })
			if err == nil {
				return nil
			}
			// Grants cannot be rolled back, so those before the refused one stay.
			left, lookErr := pending(ctx, client)
			if done := slices.DeleteFunc(statements, func(s string) bool { return slices.Contains(left, s) }); lookErr == nil && len(done) > 0 {
				p.Changes.Set("sql", done)
			}
			return err
		}).Reports(name, word).Predicts("sql", statements)
	}
	return p, nil
}
