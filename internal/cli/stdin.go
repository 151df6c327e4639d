package cli

import (
	"io"
	"io/fs"
	"math"
	"os"
)

// commandInput returns what a raw command is to read of xssh's own stdin, or nil for nothing.
//
// That may be the list that a loop reads, or the script that a shell is running, and nobody can tell whether
// the command will read it. So it is left where it is, if it can be read without being used up.
func commandInput(stdin *os.File) io.Reader {
	info, err := stdin.Stat()
	if err != nil || isTerminal(stdin) {
		return nil
	}
	if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
		return nil
	}
	if info.Mode()&fs.ModeNamedPipe != 0 {
		return peek(stdin)
	}
	if offset, err := stdin.Seek(0, io.SeekCurrent); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(stdin, offset, math.MaxInt64-offset)
	}
	return stdin
}
