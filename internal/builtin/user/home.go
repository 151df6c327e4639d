package user

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// updateUser changes a passwd entry, and with moveHome takes the home folder along.
// An entry never names a home that its files did not reach, since the next run would find nothing to do.
func updateUser(ctx context.Context, db database, from, to account.User, moveHome bool) (err error) {
	if moveHome {
		if moveHome, err = needsMove(from.Home, to.Home); err != nil {
			return err
		}
	}
	if !moveHome {
		return db.ChangeUser(ctx, from, to, false)
	}
	if err := hostfs.MakeDirs(filepath.Dir(filepath.Clean(to.Home)), hostfs.Perms{Mode: arg.Mode{Bits: 0o755, Set: true}}); err != nil {
		return err
	}
	if err = db.ChangeUser(ctx, from, to, true); err == nil || !hostfs.IsDir(from.Home) {
		return err
	}
	// usermod writes the entry before it moves the files.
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
