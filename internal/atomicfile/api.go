// Package atomicfile replaces files so that a reader, or a crash, sees the old file or the new one.
package atomicfile

import (
	"io"

	"github.com/xssh/xssh/internal/arg"
)

// Options is the final mode and owner. What is unset is kept from the old file; a new file follows the umask.
type Options struct {
	Mode     arg.Mode
	UID, GID arg.Opt[int]
	// Check may refuse the finished temporary file, which leaves the old one.
	Check func(temporary string) error
}

// Write replaces the file at path, following a symbolic link.
func Write(path string, content io.Reader, options Options) error { panic("unwritten") }
