package hostfs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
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
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.String(), err
}
