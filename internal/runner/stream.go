package runner

import (
	"context"
	"io"
	"io/fs"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// stream reads a large file from the controller. It reports io.EOF only if the controller said that the file ended.
type stream struct {
	ctx      context.Context
	files    *remoteFiles
	exchange *wire.Exchange // nil once it is over
	piece    string
	consumed int // since the last credit
	err      error
}

func (f *remoteFiles) openStream(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	exchange, err := f.begin(ctx, f.streams, &wire.Open{Ref: ref})
	if err != nil {
		return nil, err
	}
	return &stream{ctx: ctx, files: f, exchange: exchange}, nil
}

func (s *stream) Read(b []byte) (int, error) {
	for s.piece == "" {
		if s.err != nil {
			return 0, s.err
		}
		s.err = s.receive()
	}
	n := copy(b, s.piece)
	s.piece = s.piece[n:]
	return n, nil
}

func (s *stream) receive() error {
	answer, err := s.exchange.Next(s.ctx)
	switch answer := answer.(type) {
	case nil:
		return unreachable(err)
	case *wire.Data:
		s.piece = answer.Bytes
		if s.consumed += len(answer.Bytes); s.consumed >= wire.Window/8 {
			err, s.consumed = s.files.peer.Send(s.exchange.ID, &wire.Credit{Bytes: s.consumed}), 0
		}
		return err
	case *wire.Done:
		s.exchange = nil
		<-s.files.streams
		if err := answer.Err(); err != nil {
			return err
		}
		return io.EOF
	}
	return wire.Unexpected(answer)
}

func (s *stream) Close() error {
	if s.exchange != nil {
		go abandon(s.exchange, s.files.streams)
	}
	s.exchange, s.piece, s.err = nil, "", fs.ErrClosed
	return nil
}
