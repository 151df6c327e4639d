package user

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// updateUser changes a passwd entry, and with moveHome takes the home folder along.
// An entry never names a home that its files did not reach, since the next run would find nothing to do.
func updateUser(ctx context.Context, env *module.Env, db database, from, to account.User, moveHome bool) (err error) {
	if moveHome {
		if moveHome, err = needsMove(from.Home, to.Home); err != nil {
			return err
		}
	}
	if !moveHome {
		return db.ChangeUser(ctx, from, to, false)
	}
	if err := hostfs.MakeDirs(alter.Lasting(ctx), filepath.Dir(filepath.Clean(to.Home)), hostfs.Perms{Mode: arg.Mode{Bits: 0o755, Set: true}}); err != nil {
		return err
	}
	// usermod writes the entry before it moves the files, and this process may be killed along with it.
	note := moveNote(env, to.Name)
	if err := note.Write(from.Home + "\n" + to.Home); err != nil {
		return err
	}
	if err = db.ChangeUser(ctx, from, to, true); err == nil || !hostfs.IsDir(from.Home) {
		return errors.Join(err, note.Drop())
	}
	now, undoErr := account.LookupUser(to.Name)
	if undoErr == nil && now.Home != from.Home {
		back := now
		back.Home = from.Home
		undoErr = db.ChangeUser(context.WithoutCancel(ctx), now, back, false)
	}
	if undoErr != nil {
		return fmt.Errorf("%w\nThe files are still in %s, but the account could not be pointed back there: %w", err, from.Home, undoErr)
	}
	return err
}

func moveNote(env *module.Env, user string) state.Note {
	return state.Note{Env: env, Name: "move-" + user}
}

// resumeMove looks for a move of the home that was cut short after the entry had changed. If no file has moved,
// it plans to point the entry back, so that the move can start again. It returns the entry as it will then be.
func resumeMove(env *module.Env, p *state.Plan, db database, u account.User) (account.User, error) {
	note := moveNote(env, u.Name)
	text, err := note.Read()
	if err != nil || text == "" {
		return u, err
	}
	from, to, _ := strings.Cut(text, "\n")
	if u.Home != to || !hostfs.IsDir(from) {
		return u, note.Drop()
	}
	if _, err := needsMove(from, to); err != nil {
		return u, fmt.Errorf("the move of the home from %s to %s was cut short, and either may lack files: gather them in %[2]s, and remove %[1]s", from, to)
	}
	back := u
	back.Home = from
	p.Add("start the move of "+from+" again", func(ctx context.Context) error { return db.ChangeUser(ctx, u, back, false) })
	return back, nil
}

// needsMove reports whether there is a home to move, and refuses a destination that is taken.
func needsMove(from, to string) (bool, error) {
	old, err := hostfs.Stat(from, true)
	if err != nil || old == nil || !old.IsDir() {
		return false, err
	}
	switch taken, err := hostfs.Stat(to, true); {
	case err != nil:
		return false, err
	case taken == nil && hostfs.Within(filepath.Clean(to), filepath.Clean(from)):
		return false, fmt.Errorf("the home %s cannot move to %s, which is inside it", from, to)
	case taken == nil:
		return true, nil
	case !os.SameFile(old, taken):
		return false, fmt.Errorf("the home %s cannot move to %s, which already exists", from, to)
	}
	return false, nil
}
