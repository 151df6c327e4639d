package roots

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// withholding is what a host is refused even where it lies inside a root.
type withholding struct {
	kinds map[string]string // what each real path is, for the error
	names map[string]bool   // their last parts, which spares a listing most lookups
}

// Withholding returns the same roots less some files and folders, and less all that is named .git.
// The paths may be globs, and need not exist. kind completes "it is part of".
func (r *Roots) Withholding(kind string, paths ...string) *Roots {
	never := &withholding{kinds: map[string]string{}, names: map[string]bool{".git": true}}
	if r.never != nil {
		maps.Copy(never.kinds, r.never.kinds)
		maps.Copy(never.names, r.never.names)
	}
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if pattern == "" {
			continue
		}
		matches, _ := expand(pattern) // what cannot be listed cannot be served
		for _, match := range matches {
			real := realPath(match)
			never.kinds[folded(real)], never.names[folded(filepath.Base(real))] = kind, true
		}
	}
	derived := r.Fresh()
	derived.never = never
	return derived
}

// realPath resolves the links in as much of a path as exists, since a run may yet make the rest, as --key-deploy does.
func realPath(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if dir := filepath.Dir(path); err != nil && dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return real
}

// folded makes the spellings of a path equal where the usual file system ignores case.
func folded(path string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

func (w *withholding) mayHold(name string) bool { return w != nil && w.names[folded(name)] }

// judge says whether what exists at full, below root, may be served and, if it is withheld, what it is part of.
func (r *Roots) judge(root Folder, full string) (served bool, withheld string) {
	if root.Checkout != "" {
		return r.judgeInCheckout(root, full)
	}
	follow := r.options.FollowLinks.Or(true)
	if follow && r.never == nil {
		return true, ""
	}
	realRoot, rootErr := r.realDir(root.Dir)
	real, err := r.realFile(full)
	if err != nil || rootErr != nil || !follow && !hostfs.Within(real, realRoot) {
		return false, ""
	}
	if r.never != nil {
		withheld = r.never.kindOf(folded(realRoot), folded(real))
	}
	return withheld == "", withheld
}

// judgeInCheckout serves nothing outside the commit, which holds none of the controller's own files.
func (r *Roots) judgeInCheckout(root Folder, full string) (served bool, withheld string) {
	checkout, checkoutErr := filepath.EvalSymlinks(root.Checkout)
	real, err := filepath.EvalSymlinks(full)
	switch {
	case err != nil || checkoutErr != nil || !hostfs.Within(real, checkout):
		return false, ""
	case r.never != nil && root.Pillar != nil && root.holdsPillar(checkout, folded(realPath(root.Dir)), folded(real)):
		return false, "a git pillar"
	}
	return true, ""
}

// kindOf looks no higher than the root: one that lies inside a withheld folder was named on purpose.
func (w *withholding) kindOf(root, path string) string {
	for ; ; path = filepath.Dir(path) {
		switch {
		case w.kinds[path] != "" || path == root:
			return w.kinds[path]
		case filepath.Base(path) == ".git":
			return "git's own files"
		case path == filepath.Dir(path):
			return ""
		}
	}
}

func (r *Roots) serves(root Folder, full string) bool {
	served, _ := r.judge(root, full)
	return served
}

// realDir resolves a folder's links once, and not for each of its files.
func (r *Roots) realDir(dir string) (string, error) {
	if real, ok := r.realDirs.Load(dir); ok {
		return real.(string), nil
	}
	real, err := filepath.EvalSymlinks(dir)
	if err == nil {
		r.realDirs.Store(dir, real)
	}
	return real, err
}

// realFile is [filepath.EvalSymlinks] for a clean path.
func (r *Roots) realFile(path string) (string, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return filepath.EvalSymlinks(path)
	}
	dir, err := r.realDir(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}
