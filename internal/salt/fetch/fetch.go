// Package fetch finds, fetches, verifies and renders the files that states
// read: salt://, http(s)://, file:// and paths on the host.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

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
