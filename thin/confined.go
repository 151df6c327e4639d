package thin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

const maxPathLength = 4096

// confined is a second fence around the file server, for names that a host made up.
type confined struct{ fileserver.Files }

func guarded[T any](ctx context.Context, ref fileserver.Ref, get func(context.Context, fileserver.Ref) (T, error)) (none T, _ error) {
	if len(ref.Path)+len(ref.Saltenv) > maxPathLength {
		return none, errors.New("the name of the file is too long")
	}
	if !withinRoots(ref) {
		return none, fileserver.NotFound(ref)
	}
	result, err := get(ctx, wire.Canonical(ref))
	return result, withoutOrigin(ref, err)
}

func withinRoots(ref fileserver.Ref) bool {
	path := wire.Canonical(ref).Path + "/"
	return (path == "/" || path[0] != '/') && !strings.HasPrefix(path, "../") && !strings.Contains(path, "\x00")
}

// withoutOrigin keeps the controller's paths from the host.
func withoutOrigin(ref fileserver.Ref, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", ref, pathErr.Err)
	}
	return err
}

func (c confined) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	return guarded(ctx, ref, c.Files.Stat)
}

func (c confined) Open(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	return guarded(ctx, ref, c.Files.Open)
}

func (c confined) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	return guarded(ctx, ref, c.Files.Read)
}

func (c confined) List(ctx context.Context, ref fileserver.Ref) ([]fileserver.Entry, error) {
	if !withinRoots(ref) {
		return nil, nil
	}
	return guarded(ctx, ref, c.Files.List)
}
