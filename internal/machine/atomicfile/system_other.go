//go:build !linux

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Unnamed files and extended attributes are handled on Linux only.

func createUnnamed(string, fs.FileMode) *os.File { return nil }

func link(*os.File, string) error { return errors.ErrUnsupported }

func copyAttributes(string, *os.File) error { return nil }
