//go:build !linux

package cli

import (
	"io"
	"os"
)

// peek uses the pipe up, as ssh does: only Linux can look into one.
func peek(pipe *os.File) io.Reader { return pipe }
