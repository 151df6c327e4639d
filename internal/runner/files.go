package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// maxFetched bounds the contents that are kept beyond the bundle's.
const maxFetched = 16 << 20

// remoteFiles is the controller's file server as a host sees it: the bundle, and requests for all else.
type remoteFiles struct {
	peer *wire.Peer
	// Streams have slots of their own, so that a reader of one can always ask for more.
	requests, streams chan struct{}

	mu           sync.Mutex
	envs         []string
	files        map[fileserver.Ref]wire.File
	listings     map[fileserver.Ref][]fileserver.Entry
	upcoming     []fileserver.Ref // small files known without their contents, in the order of their states
	fetched      []fileserver.Ref
	fetchedBytes int
}

func newRemoteFiles(peer *wire.Peer) *remoteFiles {
	return &remoteFiles{peer: peer, requests: make(chan struct{}, wire.MaxRequests/2), streams: make(chan struct{}, wire.MaxRequests/2)}
}

func (f *remoteFiles) reset(envs []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.envs, f.upcoming, f.fetched, f.fetchedBytes = envs, nil, nil, 0
	f.files, f.listings = map[fileserver.Ref]wire.File{}, map[fileserver.Ref][]fileserver.Entry{}
}

func (f *remoteFiles) learn(manifest *wire.Manifest, fetched bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fetchedBytes > maxFetched {
		for _, ref := range f.fetched {
			delete(f.files, ref)
		}
		f.fetched, f.fetchedBytes = nil, 0
	}
	for _, file := range manifest.Files {
		f.files[file.Ref] = file
		switch {
		case file.Inline && fetched:
			f.fetched, f.fetchedBytes = append(f.fetched, file.Ref), f.fetchedBytes+len(file.Content)
		case fetchable(file):
			f.upcoming = append(f.upcoming, file.Ref)
		}
	}
	for _, listing := range manifest.Listings {
		f.listings[listing.Folder] = listing.Entries
	}
}

func fetchable(file wire.File) bool {
	return !file.Missing && !file.Inline && file.Info.Size <= wire.MaxInline
}

func (f *remoteFiles) Envs() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.envs
}

func (f *remoteFiles) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	file, err := f.find(ctx, ref, false)
	return file.Info, err
}

func (f *remoteFiles) Open(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	file, err := f.find(ctx, ref, true)
	switch {
	case err != nil:
		return nil, err
	case file.Inline:
		return io.NopCloser(strings.NewReader(file.Content)), nil
	}
	return f.openStream(ctx, ref)
}

func (f *remoteFiles) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	file, err := f.find(ctx, ref, true)
	if err != nil || file.Inline {
		return file.Content, err
	}
	stream, err := f.openStream(ctx, ref)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	var text strings.Builder
	if _, err := io.Copy(&text, stream); err != nil {
		return "", err
	}
	return text.String(), nil
}

func (f *remoteFiles) List(ctx context.Context, folder fileserver.Ref) ([]fileserver.Entry, error) {
	folder = wire.Canonical(folder)
	known := func() ([]fileserver.Entry, bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		entries, ok := f.listings[folder]
		return entries, ok
	}
	if entries, ok := known(); ok {
		return entries, nil
	}
	if _, err := f.ask(ctx, &wire.List{Folder: folder}); err != nil {
		return nil, err
	}
	if entries, ok := known(); ok {
		return entries, nil
	}
	return nil, fmt.Errorf("%s: %w", folder, errForgotten)
}

var errForgotten = errors.New("the controller's answer was lost")

func (f *remoteFiles) find(ctx context.Context, ref fileserver.Ref, content bool) (wire.File, error) {
	ref = wire.Canonical(ref)
	known := func() (wire.File, bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		file, ok := f.files[ref]
		return file, ok
	}
	file, ok := known()
	if !ok || content && fetchable(file) {
		if _, err := f.ask(ctx, &wire.Fetch{Refs: f.withUpcoming(ref)}); err != nil {
			return wire.File{}, err
		}
		file, ok = known()
	}
	switch {
	case !ok:
		return wire.File{}, fmt.Errorf("%s: %w", ref, errForgotten)
	case file.Missing:
		return wire.File{}, fileserver.NotFound(ref)
	}
	return file, nil
}

// withUpcoming adds the files that follow ref: a host that lacks one file is likely to lack the next.
func (f *remoteFiles) withUpcoming(ref fileserver.Ref) []fileserver.Ref {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := slices.Index(f.upcoming, ref)
	if first < 0 {
		return []fileserver.Ref{ref}
	}
	end, room := first, int64(wire.MaxFetchBytes)
	for ; end < len(f.upcoming) && end-first < wire.MaxFetch; end++ {
		if room -= f.files[f.upcoming[end]].Info.Size; room < 0 {
			break
		}
	}
	refs := slices.Clone(f.upcoming[first:end])
	f.upcoming = slices.Delete(f.upcoming, first, end)
	return refs
}

// ask makes a request of the controller, and learns the bundle that comes back.
func (f *remoteFiles) ask(ctx context.Context, request wire.Message) (data.Value, error) {
	exchange, err := f.begin(ctx, f.requests, request)
	if err != nil {
		return nil, err
	}
	for {
		answer, err := exchange.Next(ctx)
		switch answer := answer.(type) {
		case nil:
			go abandon(exchange, f.requests)
			return nil, unreachable(err)
		case *wire.Manifest:
			f.learn(answer, true)
		case *wire.Done:
			<-f.requests
			return answer.Value, answer.Err()
		}
	}
}

func (f *remoteFiles) begin(ctx context.Context, slots chan struct{}, request wire.Message) (*wire.Exchange, error) {
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	exchange, err := f.peer.Request(request)
	if err != nil {
		<-slots
		return nil, unreachable(err)
	}
	return exchange, nil
}

// abandon frees a request's slot once the controller has freed its own.
func abandon(exchange *wire.Exchange, slots chan struct{}) {
	exchange.Stop(true)
	for {
		answer, err := exchange.Next(context.Background())
		if _, done := answer.(*wire.Done); done || err != nil {
			<-slots
			return
		}
	}
}

// unreachable does not wrap: a reader would take a wrapped io.EOF for the end of its file.
func unreachable(cause error) error {
	return errors.New("no answer from the controller: " + cause.Error())
}
