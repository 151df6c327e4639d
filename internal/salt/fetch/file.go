package fetch

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// File is a source that has been found.
type File struct {
	URL string
	// Ref is set for a file on the file server, and Path for one on the host.
	Ref  fileserver.Ref
	Path string
	// Size and Mode are unknown for a download, whose Size is -1.
	Size int64
	Mode arg.Mode
	// Sum is what the content must hash to. It is zero for a file on the host that came
	// with no hash, and for such a download until the running state has made it once.
	Sum Sum

	env      *module.Env
	insecure bool
	signing  Signing
}

// Remote reports whether the file has to be downloaded.
func (f *File) Remote() bool { return f.Size < 0 }

// String returns the URL without its password.
func (f *File) String() string { return Redact(f.URL) }

// CacheName returns the file's place below the host's cache, which is where Salt keeps it.
func (f *File) CacheName() (string, error) {
	if f.Ref.Path != "" {
		return path.Join("files", f.Ref.Saltenv, path.Clean("/"+f.Ref.Path)), nil
	}
	parsed, err := parseURL(f.URL)
	if err != nil {
		return "", errors.New(f.String() + " is not a URL")
	}
	return path.Join("extrn_files", f.env.Saltenv, path.Clean("/"+parsed.Host+parsed.RequestURI())), nil
}

// Open streams the file. If it does not have the promised hash, the last read fails.
func (f *File) Open(ctx context.Context) (stream io.ReadCloser, err error) {
	switch {
	case f.signing.Signature.asked:
		return f.openSigned(ctx)
	case f.Path != "":
		stream, err = os.Open(f.Path)
	case f.Remote():
		stream, err = f.download(ctx)
	default:
		stream, err = f.env.Files.Open(ctx, f.Ref)
	}
	if err != nil || f.Sum == (Sum{}) {
		return stream, err
	}
	return f.verified(stream)
}

// Text returns the whole file, verified.
func (f *File) Text(ctx context.Context) (string, error) {
	const small = 1 << 20
	if f.Ref.Path != "" && f.Size <= small && !f.signing.Signature.asked && !f.signing.SourceHashSig.asked {
		return f.env.Files.Read(ctx, f.Ref)
	}
	stream, err := f.Open(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	var text strings.Builder
	_, err = io.Copy(&text, stream)
	return text.String(), err
}

// Spool fetches and verifies the file, and returns a copy that can be read at
// any offset. The copy has no name, so nothing is left of it once it is closed.
func (f *File) Spool(ctx context.Context) (*os.File, error) {
	stream, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	spool, err := createSpool()
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(spool, stream); err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = spool.Close()
		return nil, err
	}
	return spool, nil
}

func createSpool() (*os.File, error) {
	// /tmp is often held in memory, and a download may be large.
	spool, err := os.CreateTemp("/var/tmp", "xssh-")
	if err != nil {
		spool, err = os.CreateTemp("", "xssh-")
	}
	if err != nil {
		return nil, err
	}
	return spool, os.Remove(spool.Name())
}
