package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/alter"
)

// pruning is the removal of empty directories, for file.rmdir and file.pruned.
type pruning struct {
	recurse   bool
	olderThan int // days, or 0 for any age
	dry       bool

	deleted []string
	errs    [][]string // a path, and why it stays
}

// prune removes a directory if it is empty, after those below it, and reports whether it is gone.
func (p *pruning) prune(ctx context.Context, dir string) (gone bool) {
	info, err := os.Lstat(dir)
	if err != nil {
		return p.fail(dir, err)
	}
	if !info.IsDir() {
		return p.fail(dir, syscall.ENOTDIR)
	}
	entries, readErr := os.ReadDir(dir)
	left := len(entries)
	for _, entry := range entries {
		if p.recurse && entry.IsDir() && p.prune(ctx, filepath.Join(dir, entry.Name())) {
			left--
		}
	}
	// Losing an entry makes a directory new.
	if p.olderThan > 0 && (left < len(entries) || info.ModTime().After(time.Now().AddDate(0, 0, -p.olderThan))) {
		return false
	}
	switch {
	case left > 0:
		err = syscall.ENOTEMPTY
	case p.dry:
		err = readErr
	default:
		if err = alter.Before(ctx, alter.Tree, dir); err == nil {
			err = syscall.Rmdir(dir)
		}
	}
	if err != nil {
		return p.fail(dir, err)
	}
	p.deleted = append(p.deleted, dir)
	return true
}

func (p *pruning) fail(dir string, err error) bool {
	p.errs = append(p.errs, []string{dir, err.Error()})
	return false
}

// err names the first directory that stays, which is the deepest.
func (p *pruning) err() error {
	if len(p.errs) == 0 {
		return nil
	}
	return fmt.Errorf("cannot remove %s: %s", p.errs[0][0], p.errs[0][1])
}

func (p *pruning) report() *data.Map { return data.NewMap("deleted", p.deleted, "errors", p.errs) }
