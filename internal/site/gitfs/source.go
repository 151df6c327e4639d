package gitfs

import (
	"path/filepath"
	"slices"
	"strings"
)

// CommitHolding returns the one of some commits in whose checkout a file of the controller lies.
func CommitHolding(commits []Commit, path string) (Commit, bool) {
	dirs := strings.Split(path, string(filepath.Separator)) // a checkout is named by its commit
	if i := slices.IndexFunc(commits, func(c Commit) bool { return slices.Contains(dirs, c.ID) }); i >= 0 {
		return commits[i], true
	}
	return Commit{}, false
}
