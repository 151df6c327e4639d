package user

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("user.absent", Absent{}) }

// Absent removes a user.
type Absent struct {
	Name  string `arg:"name,required"` // The user.
	Purge bool   `arg:"purge"`         // Also delete the home folder and mail.
	Force bool   `arg:"force"`         // Remove a user who is logged in.
	Scope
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
	current, err := s.findUser(s.Name)
	if errors.Is(err, account.ErrUnknown) {
		return s.planLeftHome(env)
	}
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	step := p.Add("remove the user "+s.Name, func(ctx context.Context) error {
		groups, err := groupNames(current)
		if err != nil {
			return err
		}
		// userdel removes the account before the home.
		if s.Purge {
			if err := s.note(env).Write(account.FormatID(current.UID) + "\n" + current.Home); err != nil {
				return err
			}
		}
		deleteErr := db.DeleteUser(ctx, s.Name, s.Purge, s.Force)
		if deleteErr == nil {
			deleteErr = s.note(env).Drop()
		}
		if _, err := s.findUser(s.Name); deleteErr != nil && errors.Is(err, account.ErrUnknown) {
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

func (s Absent) note(env *module.Env) state.Note {
	return state.Note{Env: env, Name: "purge-" + s.Name}
}

// planLeftHome is for a user who is gone, perhaps by a purge that did not get to the end of the home.
func (s Absent) planLeftHome(env *module.Env) (*state.Plan, error) {
	p, note := state.Unchanged("There is no user %s", s.Name), s.note(env)
	if !s.Purge {
		return p, nil
	}
	text, err := note.Read()
	if err != nil || text == "" {
		return p, err
	}
	id, home, _ := strings.Cut(text, "\n")
	if info, err := hostfs.Stat(home, true); err != nil {
		return nil, err
	} else if info == nil || !info.IsDir() {
		return p, note.Drop()
	}
	users, err := account.Users()
	if err != nil {
		return nil, err
	}
	uid, _ := account.ParseID(id)
	shares := func(u account.User) bool {
		return u.UID == uid || hostfs.Within(filepath.Clean(u.Home), filepath.Clean(home))
	}
	if link, _ := os.Readlink(filepath.Clean(home)); link != "" || !ownedBy(home, uid) || slices.ContainsFunc(users, shares) {
		return nil, fmt.Errorf("the user is gone, but the home %s is left, and may not be that user's alone: remove it, or drop purge", home)
	}
	p = new(state.Plan)
	p.Add("remove the home "+home, func(context.Context) error {
		if err := os.RemoveAll(home); err != nil {
			return err
		}
		return note.Drop()
	}).Reports(home, "removed")
	return p, nil
}
