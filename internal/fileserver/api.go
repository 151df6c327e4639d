package fileserver

import (
	"context"
	"io"

	"github.com/xssh/xssh/data"
)

// Options is the config of a file server.
type Options struct {
	Never *Roots
}

// Roots serves folders on this machine. The zero value has no files.
type Roots struct{}

// Open reads a file_roots or pillar_roots setting.
func Open(roots *data.Map, options Options) (*Roots, error)               { panic("unwritten") }
func (r *Roots) Envs() []string                                           { panic("unwritten") }
func (r *Roots) Stat(ctx context.Context, ref Ref) (Info, error)          { panic("unwritten") }
func (r *Roots) Open(ctx context.Context, ref Ref) (io.ReadCloser, error) { panic("unwritten") }
func (r *Roots) Read(ctx context.Context, ref Ref) (string, error)        { panic("unwritten") }
func (r *Roots) List(ctx context.Context, folder Ref) ([]Entry, error)    { panic("unwritten") }

// FindSLS returns the file of an SLS name, a/b.sls or a/b/init.sls, and its text.
func FindSLS(ctx context.Context, files Files, saltenv, name string) (Ref, string, error) {
	panic("unwritten")
}

// ListSLS returns the names of all SLS in an environment, sorted.
func ListSLS(ctx context.Context, files Files, saltenv string) ([]string, error) { panic("unwritten") }
