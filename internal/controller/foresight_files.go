package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/thin"
)

// pack returns the host's bundle. That of a plan holds no guesses, since it must be the same on every run.
func (h *hostRun) pack(ctx context.Context, env *hostEnv, chunks []state.Chunk, onlyID string) *wire.Bundle {
	if h.foresight == nil || h.plan != nil {
		return thin.Pack(ctx, env.setup, chunks, onlyID, h.hostFiles())
	}
	bundle := thin.Pack(ctx, env.setup, chunks, onlyID, h.hostFiles(), h.foresight.likelyFiles(chunks)...)
	h.foresight.notePacked(bundle.Manifest)
	return bundle
}

// likelyFiles returns what the same SLS files had the host ask for last time.
func (f *foresight) likelyFiles(chunks []state.Chunk) []fileserver.Ref {
	var names []string
	for _, chunk := range chunks {
		if name := chunk.Low.Text("__sls__"); len(names) == 0 || name != names[len(names)-1] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sls = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, slices.Compact(names)))); f.sls != f.last.FilesFor {
		return nil
	}
	return f.last.Files
}

// watch returns files that note which small ones the host asks for, once it has a bundle.
func (f *foresight) watch(files fileserver.Files) fileserver.Files {
	if f == nil {
		return files
	}
	return watchedFiles{files, f}
}

// notePacked says which files need no noting.
func (f *foresight) notePacked(manifest wire.Manifest) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.packed = make(map[fileserver.Ref]bool, len(manifest.Files))
	for _, file := range manifest.Files {
		f.packed[file.Ref] = true
	}
}

type watchedFiles struct {
	fileserver.Files
	foresight *foresight
}

func (w watchedFiles) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	info, err := w.Files.Stat(ctx, ref)
	if err == nil && info.Size <= largestLikelyFile || errors.Is(err, fs.ErrNotExist) {
		f := w.foresight
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.packed != nil && !f.packed[ref] && len(f.fetched) < maxLikelyFiles && len(ref.Saltenv)+len(ref.Path) <= longestQuestion {
			f.log.Debug("the bundle lacked a file", "file", printable.Text(ref.Path))
			f.packed[ref], f.fetched = true, append(f.fetched, ref)
		}
	}
	return info, err
}
