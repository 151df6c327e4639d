package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// FindSLS returns the file of an SLS name, a/b.sls or a/b/init.sls, and its text.
// The error matches [fs.ErrNotExist] if there is neither.
func FindSLS(ctx context.Context, files Files, saltenv, name string) (Ref, string, error) {
	stem := strings.ReplaceAll(name, ".", "/")
	ref := Ref{Saltenv: saltenv, Path: stem + ".sls"}
	text, err := ReadText(ctx, files, ref)
	if errors.Is(err, fs.ErrNotExist) {
		ref.Path = stem + "/init.sls"
		text, err = ReadText(ctx, files, ref)
	}
	return ref, text, err
}

// ListSLS returns the names of all SLS in an environment, sorted.
func ListSLS(ctx context.Context, files Files, saltenv string) ([]string, error) {
	entries, err := files.List(ctx, Ref{Saltenv: saltenv})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Path, ".sls"); ok && !entry.Dir {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
