package glob

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Files returns the paths that match a pattern, which counts from dir unless it is absolute, sorted.
//
// Unlike [filepath.Glob] it reads a pattern as [Match] does, its wildcards skip hidden
// files, and a folder that it cannot list is an error and not an empty one.
func Files(dir, pattern string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		dir = "/"
	}
	paths := []string{filepath.Clean(dir)}
	for step := range strings.SplitSeq(pattern, "/") {
		var deeper []string
		for _, parent := range paths {
			if !IsPattern(step) {
				deeper = append(deeper, filepath.Join(parent, step))
				continue
			}
			entries, err := os.ReadDir(parent)
			if err != nil && !isAbsent(err) {
				return nil, err
			}
			for _, entry := range entries {
				if name := entry.Name(); Match(step, name) && (name[0] != '.' || step[0] == '.') {
					deeper = append(deeper, filepath.Join(parent, name))
				}
			}
		}
		paths = deeper
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return isAbsent(err)
	}), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
