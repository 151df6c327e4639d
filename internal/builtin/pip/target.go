package pip

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// replaces reports whether pip is told to replace what is in the target. Otherwise it leaves the old files and still succeeds.
func (j *Job) replaces() bool {
	return j.Upgrade || slices.ContainsFunc(j.Wanted, func(r requirement) bool { return j.Before[r.Name] != Package{} })
}

// finishTarget completes a change of version in a target folder. There pip adds the new version's
// record beside the old one, and unless it was told to replace, keeps the old code too.
func (j *Job) finishTarget(ctx context.Context, printed string) error {
	dir := j.path(j.Target)
	entries, _ := os.ReadDir(dir) // there is none if a marker ruled out every package
	var stale []string
	for _, fresh := range entries {
		record, isRecord := strings.CutSuffix(fresh.Name(), ".dist-info")
		if !isRecord || !slices.Contains(installedBy(printed), normalize(record)) {
			continue
		}
		name, _, _ := strings.Cut(record, "-")
		for _, other := range entries {
			otherName, _, _ := strings.Cut(other.Name(), "-")
			if other.Name() != fresh.Name() && strings.HasSuffix(other.Name(), ".dist-info") && normalize(otherName) == normalize(name) {
				stale = append(stale, filepath.Join(dir, other.Name()))
			}
		}
	}
	if len(stale) > 0 && !j.replaces() {
		if _, err := j.install(ctx, "--upgrade"); err != nil {
			return err
		}
	}
	var errs []error
	for _, record := range stale {
		errs = append(errs, os.RemoveAll(record))
	}
	return errors.Join(errs...)
}
