package archive

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

// archive is one source on its way into one directory.
//
// The host's cache keeps the listing of each archive, by its hash, so that a
// run which finds all members present fetches nothing.
type archive struct {
	env      *module.Env
	file     *fetch.File
	format   unpack.Format
	options  unpack.Options
	top      string
	identity string // its hash; for a download without one, its URL
	volatile bool   // it may have changed though its identity has not
	tracked  bool   // the state asks which archive was last extracted

	listed  []unpack.Entry // its members, as they will be placed; nil until they are known
	guessed bool           // they are those of an earlier download, which no hash ties to the next
	fetched *os.File
}

func (s Extracted) find(ctx context.Context, env *module.Env, top string) (*archive, error) {
	file, err := fetch.FindVerified(ctx, env, s.Source, s.Verify)
	if err != nil {
		return nil, err
	}
	a := &archive{env: env, file: file, format: s.format(file.URL), top: top, tracked: s.SourceHashUpdate || s.SkipFilesListVerify}
	if a.format != unpack.Tar && a.format != unpack.Zip {
		return nil, fmt.Errorf("cannot tell what kind of archive %s is: set archive_format to tar or zip", file)
	}
	if a.options, err = unpack.ParseOptions(s.Options, a.format); err != nil {
		return nil, err
	}
	a.options.IgnoreModes = a.format == unpack.Zip && !s.ExtractPerms
	if file.Path != "" && file.Sum == (fetch.Sum{}) {
		file.Sum, err = fetch.SumOfFile("sha256", file.Path)
	}
	if a.identity = file.Sum.Hex; a.identity == "" {
		a.identity, a.volatile = digest(file.URL), s.UseETag
	}
	return a, err
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// fetch makes a verified copy, and makes sure that all of it can be extracted.
func (a *archive) fetch(ctx context.Context) error {
	if a.fetched != nil {
		return nil
	}
	_, err := a.read(ctx)
	return err
}

func (a *archive) read(ctx context.Context) (members []unpack.Entry, err error) {
	if a.fetched, err = a.file.Spool(ctx); err != nil {
		return nil, err
	}
	entries, err := unpack.List(a.fetched, a.format)
	if err == nil {
		members, err = a.options.Layout(entries)
	}
	if err != nil {
		a.close()
		return nil, err
	}
	a.listed, a.guessed = members, false
	if !a.env.Test {
		var listing strings.Builder
		for _, entry := range entries {
			listing.WriteString(string(entry.Kind) + entry.Name + "\x00")
		}
		if err := remember(ctx, a.env, a.listingName(), listing.String()); err != nil {
			a.env.Log.Warn("the archive will be fetched again, since its listing cannot be kept: " + err.Error())
		}
	}
	return members, nil
}

// list returns the members, as they will be placed.
func (a *archive) list(ctx context.Context) (members []unpack.Entry, err error) {
	if a.listed != nil {
		return a.listed, nil
	}
	listing := recall(a.env, a.listingName())
	if listing == "" || a.volatile {
		return a.read(ctx)
	}
	var entries []unpack.Entry
	for record := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		entries = append(entries, unpack.Entry{Kind: unpack.Kind(record[0]), Name: record[1:]})
	}
	a.listed, err = a.options.Layout(entries)
	a.guessed = a.file.Sum == fetch.Sum{}
	return a.listed, err
}

func (a *archive) survey(members []unpack.Entry) (*unpack.Target, error) {
	return unpack.Survey(a.top, members, &links{env: a.env})
}

func (a *archive) close() {
	if a.fetched != nil {
		_ = a.fetched.Close()
		a.fetched = nil
	}
}

func (a *archive) listingName() string { return a.identity + "." + string(a.format) + ".members" }

func (a *archive) recordName() string { return digest(a.top+"\x00"+a.file.URL) + ".extracted" }

// lastExtracted returns the identity that this source had when it was last extracted here, if that is known.
func (a *archive) lastExtracted() string {
	if !a.tracked {
		return ""
	}
	return recall(a.env, a.recordName())
}

func (a *archive) noteExtracted(ctx context.Context) error {
	if !a.tracked {
		return nil
	}
	return remember(ctx, a.env, a.recordName(), a.identity)
}
