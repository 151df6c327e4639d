package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// stateDirs returns the places for one kind of thing that outlives a run, the best first.
// It keeps a masterless run with a root_dir apart, as the lock does.
func stateDirs(chosen, rootDir, kind string) (dirs []string) {
	parents := []string{"/var/lib", os.Getenv("HOME"), "/var/tmp", "/tmp", "/dev/shm"}
	if chosen = cmp.Or(chosen, os.Getenv("XSSH_STATE_DIR")); chosen != "" {
		parents = []string{chosen}
	} else if rootDir != "" {
		parents = []string{filepath.Join(rootDir, "var/lib")}
	}
	for _, parent := range parents {
		if dir := filepath.Join(parent, fmt.Sprint(".xssh-", kind, "-", os.Geteuid())); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
