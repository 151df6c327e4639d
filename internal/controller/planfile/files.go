package planfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// Files maps the URLs of files to their hashes, and those of folders, which end in a slash, to the digests
// of their listings. What does not exist has none. The URLs are quoted, since JSON would change one that is not UTF-8.
type Files map[string]string

func fileName(ref fileserver.Ref) string { return strconv.Quote(wire.Canonical(ref).String()) }

func folderName(ref fileserver.Ref) string { return fileName(ref) + "/" }

func listingDigest(entries []fileserver.Entry) string {
	if len(entries) == 0 {
		return ""
	}
	return Digest(fmt.Sprintf("%#v", entries))
}

// FilesOf pins the files of a manifest. A name that is no file may be a folder, as that of cp.get_dir is, and is pinned with all below it.
func FilesOf(ctx context.Context, server fileserver.Files, manifest wire.Manifest) Files {
	files := Files{}
	for _, listing := range manifest.Listings {
		files[folderName(listing.Folder)] = listingDigest(listing.Entries)
	}
	for _, file := range manifest.Files {
		if files[fileName(file.Ref)] = file.Info.SHA256; !file.Missing {
			continue
		}
		entries, _ := server.List(ctx, file.Ref) // what cannot be read is not pinned, and so is not served
		if len(entries) > 0 {
			files[folderName(file.Ref)] = listingDigest(entries)
		}
		for _, entry := range entries {
			ref := fileserver.Ref{Saltenv: file.Ref.Saltenv, Path: entry.Path}
			if info, err := server.Stat(ctx, ref); err == nil {
				files[fileName(ref)] = info.SHA256
			}
		}
	}
	return files
}

// differing returns the first few names that differ.
func (f Files) differing(other Files) []string {
	const mostNamed = 5
	all := Files{}
	maps.Copy(all, f)
	maps.Copy(all, other)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		mine, have := f[name]
		theirs, has := other[name]
		return mine == theirs && have == has
	})
	if len(names) > mostNamed {
		return append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return names
}

// Server is the file server as one host sees it under a plan. It notes
// what the host asks for and, after [Server.Hold], serves only what the plan pins.
type Server struct {
	fileserver.Files

	mu     sync.Mutex
	asked  Files
	pinned Files // nil before Hold
}

// Asked returns what the host has asked for, less what the states pin.
func (s *Server) Asked(states []*State) Files {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := maps.Clone(s.asked)
	for _, state := range states {
		for name := range state.Files {
			delete(asked, name)
		}
	}
	return asked
}

// Hold fails if a file that the host fetched for the plan has changed.
func (s *Server) Hold(ctx context.Context, planned *Pins) error {
	pinned := Files{}
	maps.Copy(pinned, planned.Fetched)
	for _, state := range planned.States {
		maps.Copy(pinned, state.Files)
	}
	s.mu.Lock()
	s.pinned = pinned
	s.mu.Unlock()
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(planned.Fetched)) {
		quoted, isFolder := strings.CutSuffix(name, "/")
		url, _ := strconv.Unquote(quoted)
		var err error
		if ref, _ := fileserver.ParseURL(url, ""); isFolder {
			_, err = s.List(ctx, ref)
		} else {
			_, err = s.Stat(ctx, ref)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (s *Server) admit(name, digest string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch pinned, known := s.pinned[name]; {
	case s.pinned == nil:
		if s.asked == nil {
			s.asked = Files{}
		}
		s.asked[name] = digest
	case pinned == digest:
	case known:
		return fmt.Errorf("%s has changed since the plan was made", name)
	default:
		return fmt.Errorf("%s is not in the plan: name it, or its folder, in an argument of the state that reads it", name)
	}
	return nil
}

// Stat implements [fileserver.Files].
func (s *Server) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	info, err := s.Files.Stat(ctx, ref)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		if refusal := s.admit(fileName(ref), info.SHA256); refusal != nil {
			return fileserver.Info{}, refusal
		}
	}
	return info, err
}

// Open implements [fileserver.Files].
func (s *Server) Open(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	if _, err := s.Stat(ctx, ref); err != nil {
		return nil, err
	}
	return s.Files.Open(ctx, ref)
}

// Read implements [fileserver.Files].
func (s *Server) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	if _, err := s.Stat(ctx, ref); err != nil {
		return "", err
	}
	return s.Files.Read(ctx, ref)
}

// List implements [fileserver.Files].
func (s *Server) List(ctx context.Context, folder fileserver.Ref) ([]fileserver.Entry, error) {
	entries, err := s.Files.List(ctx, folder)
	if err == nil {
		err = s.admit(folderName(folder), listingDigest(entries))
	}
	return entries, err
}
