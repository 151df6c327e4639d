package roots

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

const (
	largestCachedFile = 1 << 20
	largestCache      = 128 << 20
)

type file struct {
	once    sync.Once
	info    fileserver.Info
	content string
	cached  bool
	err     error
}

// Stat implements [fileserver.Files].
func (r *Roots) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	f, err := r.load(ctx, ref)
	if err != nil {
		return fileserver.Info{}, err
	}
	return f.info, nil
}

// Open implements [fileserver.Files].
func (r *Roots) Open(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	f, err := r.load(ctx, ref)
	if err != nil {
		return nil, err
	}
	if f.cached {
		return io.NopCloser(strings.NewReader(f.content)), nil
	}
	return os.Open(f.info.Origin)
}

// Read implements [fileserver.Files].
func (r *Roots) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	f, err := r.load(ctx, ref)
	if err != nil {
		return "", err
	}
	if f.cached {
		return f.content, nil
	}
	content, err := os.ReadFile(f.info.Origin)
	return string(content), err
}

func (r *Roots) load(ctx context.Context, ref fileserver.Ref) (*file, error) {
	name, ok := cleanPath(ref.Path)
	if !ok {
		return nil, fileserver.NotFound(ref)
	}
	ref.Path = name
	known, ok := r.found.Load(ref)
	if !ok {
		// Only what exists is remembered: hosts choose the names that they ask for.
		info, err := r.locate(ctx, ref)
		if err != nil {
			return nil, err
		}
		known, _ = r.found.LoadOrStore(ref, &file{info: info})
	}
	f := known.(*file)
	f.once.Do(func() { f.err = r.digest(f) })
	return f, f.err
}

func (r *Roots) locate(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	roots, err := r.Search(ctx, ref.Saltenv, ref.Path)
	if err != nil {
		return fileserver.Info{}, err
	}
	for _, root := range roots {
		name, ok := root.below(ref.Path)
		if !ok {
			continue
		}
		full := filepath.Join(root.Dir, name)
		stat, err := os.Stat(full)
		if err != nil && !hostfs.IsAbsent(err) {
			return fileserver.Info{}, err
		}
		if err != nil || !stat.Mode().IsRegular() || r.isIgnored(root, full) || r.isIgnored(root, ref.Path) {
			continue
		}
		switch served, withheld := r.judge(root, full); {
		case served:
			return fileserver.Info{Size: stat.Size(), Mode: stat.Mode(), Origin: full}, nil
		case withheld != "":
			return fileserver.Info{}, fmt.Errorf("%s is never served to a host: it is part of %s", ref, withheld)
		}
	}
	return fileserver.Info{}, fileserver.NotFound(ref)
}

func (r *Roots) digest(f *file) error {
	source, err := os.Open(f.info.Origin)
	if err != nil {
		return err
	}
	defer source.Close()
	hash := sha256.New()
	var content strings.Builder
	var sink io.Writer = hash
	if f.cached = f.info.Size <= largestCachedFile && r.cachedBytes.Add(f.info.Size) <= largestCache; f.cached {
		content.Grow(int(f.info.Size))
		sink = io.MultiWriter(hash, &content)
	}
	// A file's own way of copying takes 32 KiB for each, however small.
	buffer := make([]byte, min(f.info.Size+512, 32<<10))
	if f.info.Size, err = io.CopyBuffer(sink, struct{ io.Reader }{source}, buffer); err != nil {
		return err
	}
	f.info.SHA256, f.content = hex.EncodeToString(hash.Sum(nil)), content.String()
	return nil
}
