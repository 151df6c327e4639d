//go:build !linux

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Unnamed files, extended attributes and reserved space are handled on Linux only.

func createUnnamed(string, fs.FileMode) *os.File { return nil }

func link(*os.File, string) error { return errors.ErrUnsupported }

func copyAttributes(string, *os.File) error { return nil }

// CopyAttributes does nothing here.
func CopyAttributes(_, _ *os.File) error { return nil }

func reserve(*os.File, int64, int64) error { return nil }

// IsKernelFile reports whether a file is one of those in Linux's /proc and /sys.
func IsKernelFile(string) bool { return false }

func inMemory(string) bool { return false }
