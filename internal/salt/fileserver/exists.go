package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/xssh/xssh/internal/compat/glob"
)

// HasSLS reports whether there is an SLS of a name, or any that matches a glob.
func HasSLS(ctx context.Context, files Files, saltenv, pattern string) (bool, error) {
	_, _, err := FindSLS(ctx, files, saltenv, pattern)
	found := err == nil
	if !found && glob.IsPattern(pattern) {
		var names []string
		names, err = ListSLS(ctx, files, saltenv)
		found = slices.ContainsFunc(names, func(name string) bool { return glob.Match(pattern, name) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return found, err
}
