// Package fileserver is salt:// URLs, and the interface through which their files are read.
package fileserver

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/xssh/xssh/internal/format/textenc"
)

// Ref names a file or folder in one environment. Path is relative, with slashes.
type Ref struct {
	Saltenv string
	Path    string
}

const saltenvQuery = "?saltenv="

func (r Ref) String() string {
	if r.Saltenv == "base" && !strings.Contains(r.Path, saltenvQuery) {
		return "salt://" + r.Path
	}
	return "salt://" + r.Path + saltenvQuery + r.Saltenv
}

// ParseURL reads a salt:// URL, and reports whether text is one.
// The URL's own ?saltenv= beats the one given; with neither it is base.
// Only the last counts, since a file's name may hold those characters too.
func ParseURL(text, saltenv string) (Ref, bool) {
	path, ok := strings.CutPrefix(text, "salt://")
	if !ok {
		return Ref{}, false
	}
	if at := strings.LastIndex(path, saltenvQuery); at >= 0 {
		path, saltenv = path[:at], path[at+len(saltenvQuery):]
		if unescaped, err := url.QueryUnescape(saltenv); err == nil {
			saltenv = unescaped
		}
	}
	if saltenv == "" {
		saltenv = "base"
	}
	return Ref{Saltenv: saltenv, Path: strings.TrimLeft(path, "/|")}, true
}

// Info describes a file, after following links.
type Info struct {
	Size   int64
	Mode   fs.FileMode
	SHA256 string // in hex
	Origin string // the path on the controller; empty on a host
}

// Entry is one item of a listing.
type Entry struct {
	Path string // from the root of the environment
	Dir  bool
	Link string // what a symbolic link says; a link to a folder is also listed through
}

// Files is a tree of files for each environment. On a host it is backed by the
// bundle and the channel to the controller. Errors match [fs.ErrNotExist] when
// there is no such file, as when the path names a folder.
type Files interface {
	// Envs returns the environments in config order.
	Envs() []string
	Stat(ctx context.Context, ref Ref) (Info, error)
	// Open streams a file of any size.
	Open(ctx context.Context, ref Ref) (io.ReadCloser, error)
	// Read returns a whole file, such as a template.
	Read(ctx context.Context, ref Ref) (string, error)
	// List returns all that is below a folder ("" for the root), sorted by
	// path, or nothing if there is no such folder. The caller must not change it.
	List(ctx context.Context, folder Ref) ([]Entry, error)
}

// NotFound returns the error for a file that is not there. It matches [fs.ErrNotExist].
func NotFound(ref Ref) error { return fmt.Errorf("%s: %w", ref, fs.ErrNotExist) }

// Empty is the [Files] that has none.
type Empty struct{}

func (Empty) Envs() []string                                         { return nil }
func (Empty) Stat(_ context.Context, ref Ref) (Info, error)          { return Info{}, NotFound(ref) }
func (Empty) Open(_ context.Context, ref Ref) (io.ReadCloser, error) { return nil, NotFound(ref) }
func (Empty) Read(_ context.Context, ref Ref) (string, error)        { return "", NotFound(ref) }
func (Empty) List(context.Context, Ref) ([]Entry, error)             { return nil, nil }

// ReadText returns a file as text, without the byte order mark or the UTF-16 that an editor may have saved it in.
func ReadText(ctx context.Context, files Files, ref Ref) (string, error) {
	content, err := files.Read(ctx, ref)
	return textenc.Decode(content), err
}
