package saltclass

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/site/roots"
)

// list returns the .yml files below nodes/ or classes/, sorted. Either may be missing, but not the folder itself.
func (inv *Inventory) list(dir string) ([]string, error) {
	type key string
	return memo.Get(&inv.known, key(dir), func() ([]string, error) {
		if _, err := os.Stat(filepath.Join(inv.dir, dir)); errors.Is(err, fs.ErrNotExist) {
			_, err := os.ReadDir(inv.dir)
			return nil, err
		}
		paths, err := roots.FilesBelow(filepath.Join(inv.dir, dir))
		return slices.DeleteFunc(paths, func(name string) bool { return !strings.HasSuffix(name, ".yml") }), err
	})
}

// nodePaths returns the files of each node name, of which there should be one.
func (inv *Inventory) nodePaths() (map[string][]string, error) {
	type key struct{}
	return memo.Get(&inv.known, key{}, func() (map[string][]string, error) {
		all, err := inv.list("nodes")
		paths := make(map[string][]string, len(all))
		for _, relative := range all {
			name := strings.TrimSuffix(path.Base(relative), ".yml")
			paths[name] = append(paths[name], filepath.Join(inv.dir, "nodes", relative))
		}
		return paths, err
	})
}

type class struct{ name, path string }

// findClasses returns the classes that a name or glob stands for. The class a.b
// is the first there is of a.b.yml, a/b.yml and a/b/init.yml.
func (inv *Inventory) findClasses(pattern string) ([]class, error) {
	type key string
	return memo.Get(&inv.known, key(pattern), func() ([]class, error) {
		all, err := inv.list("classes")
		var found []class
		folders := strings.ReplaceAll(pattern, ".", "/")
		for _, form := range []string{pattern + ".yml", folders + ".yml", folders + "/init.yml"} {
			for _, relative := range matchPaths(form, all) {
				name := strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(relative, ".yml"), "/", "."), ".init")
				if !slices.ContainsFunc(found, func(c class) bool { return c.name == name }) {
					found = append(found, class{name, filepath.Join(inv.dir, "classes", relative)})
				}
			}
		}
		return found, err
	})
}

// matchPaths matches as a shell does: a star stops at a slash and skips hidden files.
func matchPaths(pattern string, sorted []string) []string {
	if !glob.IsPattern(pattern) {
		if _, found := slices.BinarySearch(sorted, pattern); found {
			return []string{pattern}
		}
		return nil
	}
	steps := strings.Split(pattern, "/")
	return slices.DeleteFunc(slices.Clone(sorted), func(name string) bool {
		return !slices.EqualFunc(steps, strings.Split(name, "/"), func(step, part string) bool {
			return part[0] != '.' && glob.Match(step, part)
		})
	})
}
