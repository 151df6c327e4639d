package postgres

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("postgres_user.present", User{})
	state.Register("postgres_group.present", Group{})
	state.Register("postgres_user.absent", NoRole{})
	state.Register("postgres_group.absent", NoRole{})
}

// Group keeps a role that, unless told otherwise, cannot log in.
type Group struct {
	Name string `arg:"name,required"` // The role.
	Attributes
	Password        arg.Opt[string] `arg:"password"`         // The password, or its md5 or SCRAM hash; empty for none.
	RefreshPassword bool            `arg:"refresh_password"` // Set the password on every run, where the stored hash cannot be read.
	Server
}

// User keeps a role that can log in.
type User struct {
	Group
	DefaultPassword string `arg:"default_password"` // A password that is only set when the user is created.
	ValidUntil      string `arg:"valid_until"`      // When the password expires.
}

// Validate implements [state.Validator].
func (s Group) Validate() error {
	errs := []error{checkName(s.Name), s.Encrypted.Check(s.Password.Value)}
	for _, group := range s.Groups {
		errs = append(errs, checkName(group))
	}
	return errors.Join(errs...)
}

// Validate implements [state.Validator].
func (s User) Validate() error {
	return errors.Join(s.Group.Validate(), s.Encrypted.Check(s.DefaultPassword))
}

// Plan implements [state.State].
func (s Group) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return User{Group: s}.plan(ctx, env, false)
}

// Plan implements [state.State].
func (s User) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, true)
}

func (s User) plan(ctx context.Context, env *module.Env, login bool) (*state.Plan, error) {
	client, readHash := s.client(env), s.Password.Set && !s.RefreshPassword
	role, err := client.Role(ctx, s.Name, readHash)
	// If this is the role that connects, it may have its new password already.
	if to := &client.to; errors.Is(err, errUnreachable) && to.User == s.Name && s.Password.Value != "" && to.Password != s.Password.Value {
		to.Password = s.Password.Value
		role, err = client.Role(ctx, s.Name, readHash)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	if role == nil {
		whole := roleChange{Attributes: s.Attributes, Password: arg.Some(s.Password.Or(s.DefaultPassword)), ValidUntil: s.ValidUntil}
		return oneStep("create the role "+s.Name, s.Name, "Present", func(ctx context.Context) error {
			return client.CreateRole(ctx, s.Name, login, whole)
		}), nil
	}

	attributes, differences := s.Beyond(*role)
	change := roleChange{Attributes: attributes}
	method, err := client.hashingFor(ctx, s.Encrypted, s.Password.Value)
	if err != nil {
		return nil, err
	}
	if s.Password.Set && (s.RefreshPassword || !method.Matches(s.Name, s.Password.Value, role.Password)) {
		change.Password = s.Password
		differences.Set("password", true)
	}
	if s.ValidUntil != "" {
		same, err := client.ExpiresAt(ctx, s.Name, s.ValidUntil)
		if err != nil {
			return nil, err
		}
		if !same {
			change.ValidUntil = s.ValidUntil
			differences.Set("valid_until", s.ValidUntil)
		}
	}
	p := new(state.Plan)
	if differences.Len() == 0 {
		return p, nil
	}
	step := p.Add("change the role "+s.Name, func(ctx context.Context) error {
		return client.AlterRole(ctx, s.Name, change)
	}).Reports(s.Name, differences)
	refreshOnly := s.RefreshPassword && change.Password.Set && differences.Len() == 1
	// Nobody can log in with a hash, so the role that connects cannot look at the one that it gave itself.
	locksOut := client.to.User == s.Name && client.to.Password != "" && isHash(change.Password.Value)
	if refreshOnly || locksOut {
		step.Always()
	}
	return p, nil
}

// NoRole removes a user or group.
type NoRole struct {
	Name string `arg:"name,required"` // The role.
	Server
}

// Validate implements [state.Validator].
func (s NoRole) Validate() error { return checkName(s.Name) }

// Plan implements [state.State].
func (s NoRole) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	role, err := client.Role(ctx, s.Name, false)
	return planDrop(env, role, err, "role", s.Name, client.DropRole)
}
