package file

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// expandGlob returns the paths that match, and an error if there may be more that it
// could not see. As in a shell, a wildcard does not match a leading dot.
func expandGlob(pattern string) (paths []string, err error) {
	pattern = hostfs.Expand(pattern)
	if !glob.IsPattern(pattern) {
		if _, err := os.Lstat(pattern); err != nil {
			return nil, unlessAbsent(err)
		}
		return []string{pattern}, nil
	}
	parent, last := filepath.Split(pattern)
	dirs := []string{parent}
	if glob.IsPattern(parent) {
		dirs, err = expandGlob(strings.TrimRight(parent, "/"))
	}
	errs := []error{err}
	for _, dir := range dirs {
		// A plain name needs no listing, so the directory need only be searchable.
		if !glob.IsPattern(last) {
			path := strings.TrimSuffix(dir, "/") + "/" + last
			if _, err = os.Lstat(path); err == nil {
				paths = append(paths, path)
			}
			errs = append(errs, unlessAbsent(err))
			continue
		}
		entries, err := os.ReadDir(filepath.Clean(dir))
		errs = append(errs, unlessAbsent(err))
		for _, entry := range entries {
			if name := entry.Name(); glob.Match(last, name) && (name[0] != '.' || last[0] == '.') {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths, errors.Join(errs...)
}
