package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("file.list_backups", module.ReadsHost, backupsArgs{}, listBackups)
	module.Register("file.restore_backup", module.ChangesHost, backupArgs{}, restoreBackup)
	module.Register("file.delete_backup", module.ChangesHost, backupArgs{}, deleteBackup)
	module.Register("file.remove_backup", module.ChangesHost, backupArgs{}, deleteBackup)
}

// datedCopy is what a state with "backup: minion" has kept of a file.
type datedCopy struct {
	path string
	made time.Time
}

// backupsOf returns a file's copies, the newest first.
func backupsOf(env *module.Env, path string) (copies []datedCopy, err error) {
	if path, err = hostfs.Absolute(path); err != nil {
		return nil, err
	}
	dir := env.CachePath("file_backup", filepath.Dir(path))
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		stamp, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)+"_")
		// Go reads a fraction of a second only after a dot.
		if at := len("Mon_Jan_02_15:04:05"); ours && len(stamp) > at && entry.Type().IsRegular() {
			if made, err := time.Parse("Mon Jan 02 15:04:05.000000 2006", strings.ReplaceAll(stamp[:at]+"."+stamp[at+1:], "_", " ")); err == nil {
				copies = append(copies, datedCopy{filepath.Join(dir, entry.Name()), made})
			}
		}
	}
	slices.SortFunc(copies, func(a, b datedCopy) int { return b.made.Compare(a.made) })
	return copies, unlessAbsent(err)
}

type backupsArgs struct {
	Path  string       `arg:"path,required"` // The file's absolute path.
	Limit arg.Opt[int] `arg:"limit"`         // List only so many.
}

// listBackups returns the copies of a file that states with backup have kept, by number. The newest is 0.
func listBackups(_ context.Context, env *module.Env, a backupsArgs) (*data.Map, error) {
	copies, err := backupsOf(env, a.Path)
	listed := new(data.Map)
	for i, kept := range copies[:max(0, min(len(copies), a.Limit.Or(len(copies))))] {
		info, err := os.Stat(kept.path)
		if err != nil {
			return nil, err
		}
		listed.Set(int64(i), data.NewMap("Backup Time", kept.made.Format("Mon Jan 02 2006 15:04:05.000000"), "Size", info.Size(), "Location", kept.path))
	}
	return listed, err
}

type backupArgs struct {
	Path string `arg:"path,required"`      // The file's absolute path.
	ID   int    `arg:"backup_id,required"` // The copy's number in file.list_backups.
}

// use does something with the copy, and answers with Salt's result and comment.
func (a backupArgs) use(env *module.Env, done string, do func(kept string) error) (*data.Map, error) {
	copies, err := backupsOf(env, a.Path)
	if err != nil {
		return nil, err
	}
	if a.ID < 0 || a.ID >= len(copies) {
		err = fmt.Errorf("%s has no backup number %d", a.Path, a.ID)
	} else if err = do(copies[a.ID].path); err == nil {
		return data.NewMap("result", true, "comment", done+" "+copies[a.ID].path), nil
	}
	return data.NewMap("result", false, "comment", err.Error()), nil
}

// restoreBackup gives a file the content of one of its copies. What it held becomes the newest copy.
func restoreBackup(ctx context.Context, env *module.Env, a backupArgs) (*data.Map, error) {
	path := filepath.Clean(hostfs.Expand(a.Path))
	_, unlock := hostfs.Lock(ctx, path)
	defer unlock()
	return a.use(env, "Restored", func(kept string) error {
		present, err := hostfs.Stat(path, true)
		if err != nil {
			return err
		}
		if present == nil {
			return hostfs.CopyAsIs(ctx, kept, path)
		}
		text, err := hostfs.ReadText(kept)
		if err != nil {
			return err
		}
		f := wholeFile{Writing: Writing{Backup: "minion"}, path: path, old: present}
		if err := f.backUp(ctx, env); err != nil {
			return err
		}
		return hostfs.WriteText(ctx, path, text)
	})
}

// deleteBackup deletes one of a file's copies.
func deleteBackup(ctx context.Context, env *module.Env, a backupArgs) (*data.Map, error) {
	return a.use(env, "Removed", func(kept string) error { return hostfs.Unlink(ctx, kept) })
}
