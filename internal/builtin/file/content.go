package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// largestDiff is the size above which a file is only streamed, and so has no diff.
const largestDiff = 2 << 20

// content is what a file should hold: a text, or a source that is fetched only if it has to be.
type content struct {
	text   string
	source *fetch.File // nil once text holds it all
	spool  *os.File    // a download that had to be made to learn its hash
	known  fetch.Sum   // of a source that came without a hash, once it has been read
}

// equals compares with a file by content alone.
func (c *content) equals(ctx context.Context, path string, info fs.FileInfo) (bool, error) {
	if _, halfWritten := atomicfile.Intended(path); halfWritten {
		return false, nil
	}
	size := int64(len(c.text))
	if c.known != (fetch.Sum{}) {
		size = -1 // a source on the host may have grown since it was measured
	} else if c.source != nil {
		size = c.source.Size
	}
	// Files in /proc and /sys give a size of nothing or of one page, whatever they hold.
	if size >= 0 && size != info.Size() && info.Size() > int64(os.Getpagesize()) {
		return false, nil
	}
	if c.source == nil {
		present, err := hostfs.ReadWhole(path, info)
		return present == c.text, err
	}
	want, err := c.sum(ctx)
	if err != nil {
		return false, err
	}
	have, err := fetch.SumOfFile(want.Type, path)
	return have == want, err
}

func (c *content) sum(ctx context.Context) (fetch.Sum, error) {
	if sum := cmp.Or(c.source.Sum, c.known); sum != (fetch.Sum{}) {
		return sum, nil
	}
	if err := c.download(ctx); err != nil {
		return fetch.Sum{}, err
	}
	stream, err := c.open(ctx)
	if err != nil {
		return fetch.Sum{}, err
	}
	defer stream.Close()
	c.known, err = fetch.SumOf("sha256", stream)
	return c.known, err
}

// writeTo stores the content. It notes the hash of what it stored, so that the second look need not fetch it again.
func (c *content) writeTo(ctx context.Context, path string, options atomicfile.Options) error {
	defer c.close()
	stream, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	if c.source == nil || c.source.Sum != (fetch.Sum{}) {
		return hostfs.Write(ctx, path, stream, options)
	}
	hash := sha256.New()
	err = hostfs.Write(ctx, path, io.TeeReader(stream, hash), options)
	c.known = fetch.Sum{Type: "sha256", Hex: hex.EncodeToString(hash.Sum(nil))}
	return err
}

// download fetches and verifies a remote source now, so that it is fetched only once.
func (c *content) download(ctx context.Context) (err error) {
	if c.source != nil && c.source.Remote() && c.spool == nil {
		c.spool, err = c.source.Spool(ctx)
	}
	return err
}

func (c *content) open(ctx context.Context) (io.ReadCloser, error) {
	switch {
	case c.source == nil:
		return io.NopCloser(strings.NewReader(c.text)), nil
	case c.spool != nil:
		_, err := c.spool.Seek(0, io.SeekStart)
		return io.NopCloser(c.spool), err
	}
	return c.source.Open(ctx)
}

func (c *content) close() {
	if c != nil && c.spool != nil {
		_ = c.spool.Close()
		c.spool = nil
	}
}

// load brings the content into text, and reports whether it was small enough.
func (c *content) load(ctx context.Context) (bool, error) {
	if c.source == nil || c.source.Size > largestDiff {
		return c.source == nil, nil
	}
	stream, err := c.open(ctx)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	head, err := io.ReadAll(io.LimitReader(stream, largestDiff+1))
	if err != nil || len(head) > largestDiff {
		return false, err
	}
	c.close()
	c.text, c.source = string(head), nil
	return true, nil
}

// diff shows the change from a file, which is nil if it is new, as far as [state.Shown] allows.
func (c *content) diff(ctx context.Context, env *module.Env, sensitivity state.Sensitivity, path string, old fs.FileInfo) (string, error) {
	small, err := old == nil || old.Size() <= largestDiff, error(nil)
	if small {
		small, err = c.load(ctx)
	}
	switch {
	case err != nil:
		return "", err
	case old == nil && (!small || c.text == "" || textdiff.IsBinary(c.text)):
		return "New file", nil
	case !small:
		return "Replace large file", nil
	}
	before := ""
	if old != nil {
		before, err = hostfs.ReadWhole(path, old)
	}
	if env.Secrets.Holds(before) || env.Secrets.Holds(c.text) {
		sensitivity = state.Secret
	}
	return state.Shown(ctx, env, textdiff.Unified(before, c.text), sensitivity), err
}

// sumIfAny returns the hash of a file in hex, or null if there is no file.
func sumIfAny(hashType, path string) (data.Value, error) {
	if exists, err := hostfs.FileExists(path); !exists {
		return nil, err
	}
	sum, err := fetch.SumOfFile(hashType, path)
	return sum.Hex, err
}
