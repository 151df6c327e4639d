package hostfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// Open is os.Open without its offer of the file to Go's poller, which refuses regular files.
// That offer is nearly a third of the system calls of a run that finds nothing to change.
func Open(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// ReadWhole returns the content of a file that has just been looked at.
// Of one that a killed run has left half written, it returns what that run meant it to hold.
func ReadWhole(path string, info fs.FileInfo) (string, error) {
	if content, halfWritten := atomicfile.Intended(path); halfWritten {
		return content, nil
	}
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	makeRoom(info.Size())
	var content strings.Builder
	content.Grow(int(info.Size()))
	err = readPieces(file, func(piece []byte) bool {
		content.Write(piece)
		return true
	})
	return content.String(), err
}

// makeRoom is for before a large text is made. Earlier copies, such as those of an edit that is being checked, would stay beside it.
func makeRoom(size int64) {
	const large = 16 << 20
	if size >= large {
		runtime.GC()
	}
}

// Holds reports whether a file can be read and has just that text. It makes no copy of either.
func Holds(path, text string) bool {
	if _, halfWritten := atomicfile.Intended(path); halfWritten {
		return false
	}
	file, err := Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	same := true
	err = readPieces(file, func(piece []byte) bool {
		if same = len(piece) <= len(text) && text[:len(piece)] == string(piece); same {
			text = text[len(piece):]
		}
		return same
	})
	return err == nil && same && text == ""
}

var pieces = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// readPieces reads until the end, or until use returns false. A piece is good only during that call.
func readPieces(from io.Reader, use func(piece []byte) bool) error {
	buffer := pieces.Get().(*[64 << 10]byte)
	defer pieces.Put(buffer)
	for {
		n, err := from.Read(buffer[:])
		if !use(buffer[:n]) || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
