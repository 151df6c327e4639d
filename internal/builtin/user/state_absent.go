package user

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("user.absent", Absent{}) }

// Absent removes a user.
type Absent struct {
	Name  string `arg:"name,required"` // The user.
	Purge bool   `arg:"purge"`         // Also delete the home folder and mail.
	Force bool   `arg:"force"`         // Remove a user who is logged in.

	_ struct{} `unsupported:"local"`
}

// Validate implements [state.Validator].
func (s Absent) Validate() error { return checkName(s.Name) }

// Plan implements [state.State].
func (s Absent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	db, err := open()
	if err != nil {
		return nil, err
	}
	current, err := account.LookupUser(s.Name)
	if err != nil {
		return state.Unchanged("There is no user %s", s.Name), unlessUnknown(err)
	}
	p := new(state.Plan)
	step := p.Add("remove the user "+s.Name, func(ctx context.Context) error {
		groups := groupNames(current)
		failure := db.DeleteUser(ctx, s.Name, s.Purge, s.Force)
		removed, err := missingGroups(groups...)
		for _, group := range removed {
			p.Changes.Set(group+" group", "removed")
		}
		return errors.Join(failure, err)
	}).Reports(s.Name, "removed")
	if s.Purge {
		step.Predicts(current.Home, "removed")
	}
	return p, nil
}
