package cli

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// peek reads a pipe without taking anything out, until it is full and its writer could not go on.
func peek(pipe *os.File) io.Reader { return &peekedPipe{pipe: pipe} }

type peekedPipe struct {
	pipe   *os.File
	seen   int // bytes that were passed on, and are still in the pipe
	taking bool
}

func (p *peekedPipe) Read(b []byte) (int, error) {
	// Nothing can wait for more to arrive in a pipe that is not empty.
	const lookEvery = 20 * time.Millisecond
	for !p.taking {
		content, full, ended, err := p.look()
		switch {
		case len(content) > p.seen:
			n := copy(b, content[p.seen:])
			p.seen += n
			return n, nil
		case err == nil && ended:
			return 0, io.EOF
		case err == nil && !full:
			time.Sleep(lookEvery)
		default:
			p.taking = true
			if _, err := io.CopyN(io.Discard, p.pipe, int64(p.seen)); err != nil {
				return 0, err
			}
		}
	}
	return p.pipe.Read(b)
}

func (p *peekedPipe) look() (content []byte, full, ended bool, err error) {
	raw, err := p.pipe.SyscallConn()
	if err != nil {
		return nil, false, false, err
	}
	closed := raw.Control(func(fd uintptr) {
		ended = polls(int(fd), unix.POLLHUP) // asked first, so that the content is then all there is
		content, full, err = contentOf(int(fd))
	})
	return content, full, ended, errors.Join(closed, err)
}

func polls(fd int, event int16) bool {
	asked := []unix.PollFd{{Fd: int32(fd), Events: event}}
	_, err := unix.Poll(asked, 0)
	return err == nil && asked[0].Revents&event != 0
}

// contentOf copies a pipe into one of the same size, which is then full if the first is.
func contentOf(fd int) (content []byte, full bool, err error) {
	var twin [2]int
	if err := unix.Pipe2(twin[:], unix.O_CLOEXEC); err != nil {
		return nil, false, err
	}
	defer unix.Close(twin[0])
	defer unix.Close(twin[1])
	size, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	if err == nil {
		_, err = unix.FcntlInt(uintptr(twin[1]), unix.F_SETPIPE_SZ, size)
	}
	if err != nil {
		return nil, false, err
	}
	copied, err := unix.Tee(fd, twin[1], size, unix.SPLICE_F_NONBLOCK)
	if errors.Is(err, unix.EAGAIN) || err == nil && copied == 0 {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	content, full = make([]byte, copied), !polls(twin[1], unix.POLLOUT)
	n, err := unix.Read(twin[0], content)
	return content[:max(0, n)], full, err
}
