package roots

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// List implements [fileserver.Files]. Of two roots that hold a path, the first wins.
func (r *Roots) List(_ context.Context, folder fileserver.Ref) ([]fileserver.Entry, error) {
	name, ok := cleanPath(folder.Path)
	if !ok {
		return nil, nil
	}
	folder.Path = name
	var roots []string
	for _, root := range r.Folders(folder.Saltenv) {
		full := filepath.Join(root, name)
		switch stat, err := os.Stat(full); {
		case isAbsent(err):
		case err != nil:
			return nil, err // half a listing would have file.recurse clean away the rest
		case stat.IsDir() && r.serves(root, full):
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 {
		return nil, nil
	}
	return memo.Get(&r.listings, folder, func() ([]fileserver.Entry, error) {
		found := map[string]fileserver.Entry{}
		for _, root := range roots {
			if err := r.walk(root, name, nil, found); err != nil {
				return nil, err
			}
		}
		return slices.SortedFunc(maps.Values(found), func(a, b fileserver.Entry) int { return cmp.Compare(a.Path, b.Path) }), nil
	})
}

// walk adds what is below a folder to found. above holds the folders that lead
// there, to notice a link back to one of them.
func (r *Roots) walk(root, folder string, above []fs.FileInfo, found map[string]fileserver.Entry) error {
	here, err := os.Stat(filepath.Join(root, folder))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(here, other) }) {
		return nil
	}
	items, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return err
	}
	for _, item := range items {
		entry, ok := r.describe(root, path.Join(folder, item.Name()), item)
		if !ok {
			continue
		}
		if _, shadowed := found[entry.Path]; !shadowed && !r.isIgnored(entry.Path) {
			found[entry.Path] = entry
		}
		if entry.Dir && (entry.Link == "" || r.options.FollowLinks.Or(true)) {
			if err := r.walk(root, entry.Path, append(above, here), found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Roots) describe(root, name string, item fs.DirEntry) (fileserver.Entry, bool) {
	full := filepath.Join(root, name)
	entry := fileserver.Entry{Path: name, Dir: item.IsDir()}
	switch {
	case item.Type().IsRegular():
		return entry, !r.never.mayHold(item.Name()) || r.serves(root, full)
	case item.IsDir():
		return entry, r.serves(root, full)
	case item.Type()&fs.ModeSymlink == 0 || r.options.IgnoreLinks:
		return entry, false
	}
	entry.Link, _ = os.Readlink(full)
	if stat, err := os.Stat(full); err == nil {
		entry.Dir = stat.IsDir()
	}
	_, withheld := r.judge(root, full)
	return entry, withheld == ""
}
