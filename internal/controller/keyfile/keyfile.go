// Package keyfile makes a private file that must never be replaced.
package keyfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Create writes a whole file or none, and reports false if there is one already.
// So of two runs that start at once, both use the same key.
func Create(path string, content []byte) (created bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return false, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return false, err
	}
	// Unlike a rename, a link replaces nothing.
	if err = os.Link(draft.Name(), path); errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}
