package runner

import (
	"bufio"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/runner/treecopy"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

const outputPiece = 128 << 10

func (r *runner) get(t *task, request *wire.Get) *wire.Done {
	pieces := bufio.NewWriterSize(output{ctx: t.stopping, peer: r.peer}, outputPiece)
	if err := treecopy.Pack(pieces, hostfs.Expand(request.Path)); err != nil {
		return wire.Failure(err)
	}
	return wire.Failure(pieces.Flush())
}

func (r *runner) put(t *task, request *wire.Put) *wire.Done {
	path := hostfs.Expand(request.Path)
	if info, err := os.Stat(path); strings.HasSuffix(request.Path, "/") || request.File && err == nil && info.IsDir() {
		path = strings.TrimRight(path, "/") + "/" + request.Name
	}
	stream, err := r.files.openStream(t.stopping, fileserver.Ref{})
	if err != nil {
		return wire.Failure(err)
	}
	defer stream.Close()
	summary, err := treecopy.Destination{Path: path}.Unpack(t.stopping, stream)
	if err != nil {
		return wire.Failure(err)
	}
	return &wire.Done{Value: summary}
}
