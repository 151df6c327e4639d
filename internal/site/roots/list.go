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
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// List implements [fileserver.Files]. Of two roots that hold a path, the first wins.
func (r *Roots) List(ctx context.Context, folder fileserver.Ref) ([]fileserver.Entry, error) {
	name, ok := cleanPath(folder.Path)
	if !ok {
		return nil, nil
	}
	folder.Path = name
	candidates, err := r.Search(ctx, folder.Saltenv, name)
	if err != nil {
		return nil, err
	}
	var roots []Folder
	for _, root := range candidates {
		start, inside := root.below(name)
		if !inside && root.leadIn(name) == nil {
			continue
		}
		full := filepath.Join(root.Dir, start)
		switch stat, err := os.Stat(full); {
		case hostfs.IsAbsent(err):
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
			for _, dir := range root.leadIn(name) {
				if _, shadowed := found[dir]; !shadowed {
					found[dir] = fileserver.Entry{Path: dir, Dir: true}
				}
			}
			start, _ := root.below(name)
			if err := r.walk(root, start, nil, found); err != nil {
				return nil, err
			}
		}
		return slices.SortedFunc(maps.Values(found), func(a, b fileserver.Entry) int { return cmp.Compare(a.Path, b.Path) }), nil
	})
}

// walk adds what is below a folder to found. above holds the folders that lead
// there, to notice a link back to one of them.
func (r *Roots) walk(root Folder, dir string, above []fs.FileInfo, found map[string]fileserver.Entry) error {
	here, err := os.Stat(filepath.Join(root.Dir, dir))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(here, other) }) {
		return nil
	}
	items, err := os.ReadDir(filepath.Join(root.Dir, dir))
	if err != nil {
		return err
	}
	for _, item := range items {
		name := path.Join(dir, item.Name())
		entry, ok := r.describe(root, name, item)
		if !ok {
			continue
		}
		if _, shadowed := found[entry.Path]; !shadowed && !r.isIgnored(root, entry.Path) {
			found[entry.Path] = entry
		}
		if entry.Dir && (entry.Link == "" || root.Checkout != "" || r.options.FollowLinks.Or(true)) {
			if err := r.walk(root, name, append(above, here), found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Roots) describe(root Folder, name string, item fs.DirEntry) (fileserver.Entry, bool) {
	full := filepath.Join(root.Dir, name)
	entry := fileserver.Entry{Path: path.Join(root.Mount, name), Dir: item.IsDir()}
	switch {
	case item.Type().IsRegular():
		return entry, !r.never.mayHold(item.Name()) || r.serves(root, full)
	case item.IsDir():
		return entry, r.serves(root, full)
	case item.Type()&fs.ModeSymlink == 0 || r.options.IgnoreLinks && root.Checkout == "":
		return entry, false
	}
	entry.Link, _ = os.Readlink(full)
	served, withheld := r.judge(root, full)
	if stat, err := os.Stat(full); err == nil && (served || root.Checkout == "") {
		entry.Dir = stat.IsDir()
	}
	return entry, withheld == ""
}
