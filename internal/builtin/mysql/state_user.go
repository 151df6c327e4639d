package mysql

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("mysql_user.present", User{Host: "localhost"})
	state.Register("mysql_user.absent", NoUser{Host: "localhost"})
}

// User keeps an account and its password.
type User struct {
	Name string `arg:"name,required"` // The user.
	Host string `arg:"host"`          // The host that the user connects from.
	credentials
	connection
}

// Validate implements [state.Validator].
func (s User) Validate() error { return s.Check(s.Host) }

// Plan implements [state.State].
func (s User) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client, err := s.ConnectFor(ctx, env, s.Name, s.Password)
	if err != nil {
		return state.Postpone(env, err)
	}
	account := Account{User: s.Name, Host: s.Host}
	login, err := client.Login(ctx, account)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	set := func(ctx context.Context) error { return client.SetAccount(ctx, account, login != nil, s.credentials) }
	if login == nil {
		p.Add("create the user "+account.String(), set).Reports(s.Name, "Present")
		return p, nil
	}
	same, err := client.Accepts(ctx, account, login, s.credentials)
	if !same {
		step := p.Add("change the password of "+account.String(), set).Reports(s.Name, "Updated")
		if client.isLoggedInAs(account) && s.Password == "" {
			step.Always() // no password is known with which to log in and look again
		}
	}
	return p, err
}

// NoUser removes an account.
type NoUser struct {
	Name string `arg:"name,required"` // The user; empty for the anonymous one.
	Host string `arg:"host"`          // The host that the user connects from.
	connection
}

// Plan implements [state.State].
func (s NoUser) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client, err := s.Connect(ctx, env)
	if err != nil {
		return state.Postpone(env, err)
	}
	account := Account{User: s.Name, Host: s.Host}
	login, err := client.Login(ctx, account)
	if login == nil {
		return state.Unchanged("There is no user %s", account), err
	}
	p := new(state.Plan)
	step := p.Add("remove the user "+account.String(), func(ctx context.Context) error {
		return client.DropAccount(ctx, account)
	}).Reports(s.Name, "Absent")
	if client.isLoggedInAs(account) {
		step.Always() // there is no login left with which to look again
	}
	return p, nil
}
