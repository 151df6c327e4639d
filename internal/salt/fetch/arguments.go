package fetch

import (
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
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
