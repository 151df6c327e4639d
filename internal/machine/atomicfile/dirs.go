package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// IsPrivateDir reports whether a directory is this user's, and closed to others.
func IsPrivateDir(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && isMine(info) && info.Mode()&0o077 == 0
}

// MakePrivateDir makes such a directory if there is none, and refuses whatever else has the name.
func MakePrivateDir(dir string) error {
	if IsPrivateDir(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	if !IsPrivateDir(dir) {
		return fmt.Errorf("%s is not this user's private folder", dir)
	}
	return nil
}

// SyncDir makes the names in a directory survive a crash.
func SyncDir(dir string) error {
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	return syncIfAble(opened)
}
