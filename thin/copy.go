package thin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/treecopy"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func (s *Session) get(ctx context.Context, remote, local string) (data.Value, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	received, arriving := io.Pipe()
	var asking sync.WaitGroup
	asking.Go(func() {
		done, err := s.follow(ctx, &wire.Get{Path: remote}, &module.Console{Stdout: arriving, Stderr: arriving})
		if err == nil {
			err = done.Err()
		}
		arriving.CloseWithError(err)
	})
	summary, err := treecopy.Destination{Path: local, Confined: true}.Unpack(ctx, received)
	_ = received.Close() // it cannot fail
	cancel()
	if asking.Wait(); err != nil {
		return nil, err
	}
	return summary, nil
}

// oneStream is a file server in which every name is the same stream.
type oneStream struct {
	fileserver.Empty
	stream io.ReadCloser
}

func (o oneStream) Open(context.Context, fileserver.Ref) (io.ReadCloser, error) { return o.stream, nil }

func (s *Session) put(ctx context.Context, local, remote string) (data.Value, error) {
	info, err := os.Stat(local)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(local)
	if name == ".." {
		name = "."
	}
	sending, packed := io.Pipe()
	defer sending.Close()
	before := *s.setup.Load()
	s.setup.Store(&configured{before.setup, wire.Services{Files: oneStream{stream: sending}}})
	defer s.setup.Store(&before)
	packErr := make(chan error, 1)
	go func() {
		pieces := bufio.NewWriterSize(packed, streamPiece)
		err := treecopy.Pack(pieces, local)
		if err == nil {
			err = pieces.Flush()
		}
		packErr <- err
		if err != nil {
			err = errors.New("the controller could not read it all")
		}
		packed.CloseWithError(err)
	}()
	done, err := s.ask(ctx, &wire.Put{Path: remote, Name: name, File: !info.IsDir()})
	_ = sending.Close() // it cannot fail
	switch own := <-packErr; {
	case own != nil && !errors.Is(own, io.ErrClosedPipe):
		return nil, own
	case err != nil:
		return nil, err
	case done.Err() != nil:
		return nil, done.Err()
	case own != nil:
		return nil, errors.New("the host did not take all of the copy")
	}
	return done.Value, nil
}
