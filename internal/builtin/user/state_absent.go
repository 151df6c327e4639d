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

// Edits implements [state.Editor].
func (Absent) Edits(env *module.Env) []string { return accountFiles(env) }

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	db, err := open(env)
	if err != nil {
		return nil, err
	}
	current, err := account.LookupUser(s.Name)
	if err != nil {
		return state.Unchanged("There is no user %s", s.Name), unlessUnknown(err)
	}
	p := new(state.Plan)
	step := p.Add("remove the user "+s.Name, func(ctx context.Context) error {
		groups, err := groupNames(current)
		if err != nil {
			return err
		}
		deleteErr := db.DeleteUser(ctx, s.Name, s.Purge, s.Force)
		// userdel removes the account before the home.
		if _, err := account.LookupUser(s.Name); deleteErr != nil && errors.Is(err, account.ErrUnknown) {
			p.Changes.Set(s.Name, "removed")
		}
		removed, err := missingGroups(groups...)
		for _, group := range removed {
			p.Changes.Set(group+" group", "removed")
		}
		return errors.Join(deleteErr, err)
	}).Reports(s.Name, "removed")
	if s.Purge {
		step.Predicts(current.Home, "removed")
	}
	return p, nil
}
