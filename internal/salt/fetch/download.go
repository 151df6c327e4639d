package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/xssh/xssh/internal/salt/state"
)

// largestKept is the size up to which a state keeps a download itself for its second look, and not only the hash.
const largestKept = 4 << 20

// downloaded is what a state remembers of a download that it has read to the end.
type downloaded struct {
	sum     Sum
	kept    bool
	content []byte
}

// The keys for [state.Once].
type (
	downloadOf string
	probeOf    string
)

// memory returns where the running state remembers this file.
func (f *File) memory(ctx context.Context) *atomic.Pointer[downloaded] {
	memory, _ := state.Once(ctx, downloadOf(f.URL), func() (*atomic.Pointer[downloaded], error) { return new(atomic.Pointer[downloaded]), nil })
	return memory
}

// answers reports whether the server has the file.
func (f *File) answers(ctx context.Context) bool {
	found, _ := state.Once(ctx, probeOf(f.URL), func() (bool, error) {
		body, err := f.request(ctx, http.MethodHead)
		if err == nil {
			_ = body.Close()
		}
		return err == nil, nil
	})
	return found
}

func (f *File) download(ctx context.Context) (io.ReadCloser, error) {
	memory := f.memory(ctx)
	if earlier := memory.Load(); earlier != nil && earlier.kept {
		return io.NopCloser(bytes.NewReader(earlier.content)), nil
	}
	body, err := f.request(ctx, http.MethodGet)
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w", f, err)
	}
	return &recorder{ReadCloser: body, memory: memory, hash: sha256.New(), kept: true}, nil
}

func (f *File) request(ctx context.Context, method string) (io.ReadCloser, error) {
	request, err := NewRequest(ctx, method, f.URL, "")
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "xssh")
	response, err := Client{Opts: f.env.Opts, Insecure: f.insecure}.Do(request)
	if err != nil {
		return nil, err
	}
	switch status := response.StatusCode; {
	case status == http.StatusOK, status == http.StatusNonAuthoritativeInfo:
		return response.Body, nil
	case status/100 == 2:
		err = fmt.Errorf("the server answered %s, which is not the whole file", response.Status)
	default:
		err = fmt.Errorf("the server answered %s", response.Status)
	}
	_ = response.Body.Close()
	return nil, err
}

// recorder remembers a download once it has ended well.
type recorder struct {
	io.ReadCloser
	memory  *atomic.Pointer[downloaded]
	hash    hash.Hash
	kept    bool
	content []byte
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.hash.Write(p[:n])
	if r.kept = r.kept && len(r.content)+n <= largestKept; r.kept {
		r.content = append(r.content, p[:n]...)
	} else {
		r.content = nil
	}
	if errors.Is(err, io.EOF) {
		r.memory.Store(&downloaded{Sum{"sha256", hex.EncodeToString(r.hash.Sum(nil))}, r.kept, r.content})
	}
	return n, err
}
