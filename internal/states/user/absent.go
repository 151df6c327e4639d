package user

import (
	"context"

	"github.com/xssh/xssh/internal/account"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/user"
	"github.com/xssh/xssh/internal/state"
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
func (s Absent) Validate() error { return user.CheckName(s.Name) }

// Plan implements [state.State].
func (s Absent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	db, err := user.Open()
	current, missing := account.LookupUser(s.Name)
	if err != nil || missing != nil {
		return state.Unchanged("There is no user %s", s.Name), err
	}
	p := new(state.Plan)
	step := p.Add("remove the user "+s.Name, func(ctx context.Context) error {
		groups := user.GroupNames(current)
		err := db.DeleteUser(ctx, s.Name, s.Purge, s.Force)
		for _, group := range missingGroups(groups) {
			p.Changes.Set(group+" group", "removed")
		}
		return err
	}).Reports(s.Name, "removed")
	if s.Purge {
		step.Predicts(current.Home, "removed")
	}
	return p, nil
}
