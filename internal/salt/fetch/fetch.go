// Package fetch finds, fetches, verifies and renders the files that states
// read: salt://, http(s)://, file:// and paths on the host.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Candidate is one place where a file may be, with the hash that it has there, if one was given.
type Candidate struct{ URL, Hash string }

// Decode implements [arg.Decoder].
func (c *Candidate) Decode(v data.Value) error {
	if pair, ok := v.(*data.Map); ok && pair.Len() == 1 {
		v = pair.Keys()[0]
		c.Hash = pair.Text(v)
	}
	var ok bool
	if c.URL, ok = v.(string); !ok {
		return fmt.Errorf("must be a URL, or one URL mapped to its hash, not %s", data.TypeName(v))
	}
	return nil
}

// List is a "source" argument: one URL, or several of which the first that exists is used.
type List []Candidate

// Decode implements [arg.Decoder].
func (l *List) Decode(v data.Value) error {
	if !data.Truth(v) {
		*l = nil
		return nil
	}
	return arg.Decode((*[]Candidate)(l), v)
}

// URLs returns the list without its hashes.
func (l List) URLs() []string {
	urls := make([]string, len(l))
	for i, candidate := range l {
		urls[i] = candidate.URL
	}
	return urls
}

// Sources returns the list as a [state.Sourcer] reports it.
func (l List) Sources(use state.Use) []state.Source {
	if len(l) == 0 {
		return nil
	}
	return []state.Source{{URLs: l.URLs(), Use: use}}
}

// Verify is the arguments that say how a download is checked. States embed it.
type Verify struct {
	SourceHash     string        `arg:"source_hash,keyword"`      // The source's hash, as hex digits or TYPE=DIGITS, or the URL of a file that lists it.
	SourceHashName string        `arg:"source_hash_name,keyword"` // The name to look for in the file of hashes.
	SkipVerify     bool          `arg:"skip_verify,keyword"`      // Accept a download without a hash.
	VerifySSL      arg.Opt[bool] `arg:"verify_ssl,keyword"`       // Check the server's certificate; true unless given.
	UseETag        bool          `arg:"use_etag,keyword"`         // Accept a download without a hash; it is compared by content.

	Signing
}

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

// NotFoundError says that no candidate exists. It matches [fs.ErrNotExist].
type NotFoundError struct {
	URLs []string

	paths []string // the candidates on the host
}

// MayAppear reports whether, in a dry run, an earlier state might have created a candidate.
func (e *NotFoundError) MayAppear(ctx context.Context, env *module.Env) bool {
	return env.Test && slices.ContainsFunc(e.paths, func(path string) bool { return state.MayAppear(ctx, path) })
}

// Postpone turns the error for a missing source into a prediction, if an earlier
// state of a dry run may create it or bring its signer's key. Any other error stays one.
func Postpone(ctx context.Context, env *module.Env, err error) (*state.Plan, error) {
	missing, ok := errors.AsType[*NotFoundError](err)
	_, coming := errors.AsType[comingError](err)
	return state.PendingIf(ok && missing.MayAppear(ctx, env) || coming && env.EarlierPending, err)
}

func (e *NotFoundError) Error() string {
	if len(e.URLs) == 1 {
		return "the source " + e.URLs[0] + " was not found"
	}
	return "none of the sources was found: " + strings.Join(e.URLs, ", ")
}

func (e *NotFoundError) Unwrap() error { return fs.ErrNotExist }

// Get finds the file at one URL, and asks for no hash.
func Get(ctx context.Context, env *module.Env, url string) (*File, error) {
	return Find(ctx, env, List{{URL: url}}, Verify{SkipVerify: true}, "")
}

// Find returns the first source that exists, without fetching it. Destination
// is where it is going, by which name a file of hashes may list it.
//
// As in Salt, a download needs a hash unless verify waives it, and a hash
// given for a salt:// source is not used: the file server's own is.
func Find(ctx context.Context, env *module.Env, list List, verify Verify, destination string) (*File, error) {
	missing := new(NotFoundError)
	for i, candidate := range list {
		f := &File{URL: candidate.URL, env: env, insecure: !verify.VerifySSL.Or(true), signing: verify.Signing}
		found, err := f.locate(ctx, i == len(list)-1)
		if err != nil {
			return nil, err
		}
		if !found {
			missing.URLs = append(missing.URLs, f.String())
			if f.Path != "" {
				missing.paths = append(missing.paths, f.Path)
			}
			continue
		}
		if candidate.Hash != "" {
			verify.SourceHash = candidate.Hash
		}
		if err := verify.checkSigning(); err != nil {
			return nil, err
		}
		switch {
		case f.Ref.Path != "" && !verify.SourceHashSig.asked, verify.SkipVerify:
		case verify.SourceHash != "":
			f.Sum, err = resolveSum(ctx, env, verify, f.URL, destination)
		case f.Remote() && !verify.UseETag:
			err = fmt.Errorf("the download of %s cannot be verified: give source_hash, or set skip_verify", f)
		}
		if f.Remote() && f.Sum == (Sum{}) {
			if earlier := f.memory(ctx).Load(); earlier != nil {
				f.Sum = earlier.sum
			}
		}
		if err == nil && f.Path != "" && verify.Signature.asked {
			err = f.checkNow(ctx) // a state may use such a file where it lies
		}
		return f, err
	}
	return nil, missing
}

// FindVerified is [Find] for the states in which a hash counts for a salt:// source too.
func FindVerified(ctx context.Context, env *module.Env, list List, verify Verify) (*File, error) {
	f, err := Find(ctx, env, list, verify, "")
	if err == nil && f.Ref.Path != "" && verify.SourceHash != "" && !verify.SkipVerify {
		f.Sum, err = resolveSum(ctx, env, verify, f.URL, "")
	}
	return f, err
}

// locate fills in what can be known without fetching. A download that is the
// last resort is taken on trust, since its hash may show that it is not needed.
func (f *File) locate(ctx context.Context, last bool) (bool, error) {
	if ref, ok := fileserver.ParseURL(f.URL, f.env.Saltenv); ok {
		info, err := f.env.Files.Stat(ctx, ref)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		f.Ref, f.Size, f.Mode, f.Sum = ref, info.Size, hostfs.ModeOf(info.Mode), Sum{Type: "sha256", Hex: info.SHA256}
		return true, err
	}
	scheme, rest, isURL := strings.Cut(f.URL, "://")
	switch {
	case !isURL || strings.Contains(scheme, "/"):
		f.Path = f.URL
	case scheme == "file":
		f.Path = rest
	case scheme == "http", scheme == "https":
		f.Size = -1
		return last || f.answers(ctx), nil
	default:
		return false, CheckScheme(f.URL)
	}
	info, err := hostfs.Stat(f.Path, true)
	switch {
	case info == nil:
		return false, err
	case info.IsDir():
		return false, fmt.Errorf("the source %s is a directory", f)
	}
	f.Size, f.Mode = info.Size(), hostfs.ModeOf(info.Mode())
	return true, nil
}

// CheckScheme returns an error for a URL of a kind that [Find] cannot fetch.
func CheckScheme(url string) error {
	known := []string{"salt", "file", "http", "https"}
	scheme, _, isURL := strings.Cut(url, "://")
	if !isURL || strings.Contains(scheme, "/") || slices.Contains(known, scheme) {
		return nil
	}
	return fmt.Errorf("xssh does not support %s:// sources%s", scheme, diag.Suggest(scheme, known))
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
