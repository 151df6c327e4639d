package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// aptArguments is the arguments that only apt has.
type aptArguments struct {
	File             string        `arg:"file"`               // apt: the file to write; one that ends in .sources gets a deb822 stanza.
	CleanFile        bool          `arg:"clean_file"`         // apt: leave nothing else in that file.
	URI              string        `arg:"uri"`                // apt: replaces the URI in the name.
	Dist             string        `arg:"dist"`               // apt: replaces the suite in the name.
	Comps            arg.Words     `arg:"comps"`              // apt: replaces the components in the name.
	Architectures    arg.Words     `arg:"architectures"`      // apt: the architectures to fetch.
	SignedBy         string        `arg:"signedby"`           // apt: the keyring to check the repository with, unless the name has signed-by.
	KeyURL           string        `arg:"key_url"`            // apt: where to get the signing key, which is compared on every run.
	KeyText          string        `arg:"key_text"`           // apt: the signing key itself.
	KeyID            []string      `arg:"keyid"`              // apt: the signing key's id, to get from keyserver with gpg.
	KeyServer        string        `arg:"keyserver"`          // apt: the server that has keyid.
	AptKey           bool          `arg:"aptkey"`             // apt: with False, the key replaces all that is in the signed-by keyring; otherwise it is added.
	AllowInsecureKey bool          `arg:"allow_insecure_key"` // apt: accept a key_url with plain http.
	RefreshDB        arg.Opt[bool] `arg:"refresh_db"`         // apt: the same as refresh.
}

func (a aptArguments) validateKey() error {
	switch {
	case a.KeyURL != "" && a.KeyText != "", a.KeyURL+a.KeyText != "" && a.KeyID != nil:
		return errors.New("only one of key_url, key_text and keyid may be given")
	case a.KeyID != nil && a.KeyServer == "":
		return errors.New("keyid needs a keyserver")
	case strings.HasPrefix(a.KeyURL, "http:") && !a.AllowInsecureKey:
		return errors.New("key_url uses plain http, which allow_insecure_key forbids")
	case a.CleanFile && a.File == "":
		return errors.New("clean_file needs a file")
	}
	return nil
}

func (a aptArguments) hasKey() bool { return a.KeyURL != "" || a.KeyText != "" || a.KeyID != nil }

// archive returns OWNER/NAME if the repository is one on Launchpad.
func (r repository) archive() string {
	if r.PPA == "" && !strings.HasPrefix(r.Name, "ppa:") {
		return ""
	}
	archive := strings.TrimPrefix(cmp.Or(r.PPA, r.Name), "ppa:")
	if !strings.Contains(archive, "/") {
		archive += "/ppa"
	}
	return archive
}

func (r repository) isArchive(s aptSource) bool {
	return strings.Contains(s.URI, "://ppa.launchpad") && strings.HasSuffix(strings.TrimRight(s.URI, "/"), ".net/"+r.archive()+"/ubuntu")
}

func (r repository) isBinaryArchive(s aptSource) bool { return r.isArchive(s) && s.Type == "deb" }

func (s definition) wantedSource() (aptSource, error) {
	want, err := parseSource(s.Name)
	if err != nil {
		return want, err
	}
	want.URI, want.Suite, want.Disabled = cmp.Or(s.URI, want.URI), cmp.Or(s.Dist, want.Suite), !s.enabled()
	want.Comment = cmp.Or(strings.TrimSpace(strings.Join(s.Comments, " ")), want.Comment)
	if s.Comps != nil {
		want.Components = s.Comps
	}
	want.SetOption("arch", strings.Join(s.Architectures, ","))
	want.SetOption("signed-by", cmp.Or(want.Option("signed-by"), s.SignedBy))
	// Reading it back catches an argument that would break the line.
	if want, err = parseSource(want.Line()); err == nil && s.File != "" {
		want.File, err = hostfs.Absolute(s.File)
	}
	return want, err
}

func (s definition) planApt(ctx context.Context, env *module.Env, dir string) (*state.Plan, error) {
	if s.archive() != "" {
		return s.planArchive(env, dir)
	}
	want, err := s.wantedSource()
	if err != nil {
		return nil, err
	}
	sources, err := readSources(dir, want.File)
	if err != nil {
		return nil, err
	}
	old, now := sources.Set(want)
	if s.CleanFile {
		sources.Clean(want.File, now)
	}
	p, edits := new(state.Plan), sources.Edits()
	if err := s.planKey(ctx, p, env, s.trust(dir, want, now), len(edits) > 0); err != nil {
		return state.PendingIf(env.EarlierPending, err)
	}
	if old == nil {
		write(p, edits...).Reports("repo", s.Name)
	} else {
		writeChanges(p, old.Describe(), now.Describe(), edits...)
	}
	s.planRefresh(p, env)
	return p, nil
}

func (s definition) planRefresh(p *state.Plan, env *module.Env) {
	if !p.Empty() && s.RefreshDB.Or(s.Refresh.Or(true)) {
		addRefresh(p, env, pkgmgr.Options{})
	}
}

// trust returns where the source's key belongs. A keyring that only its stanza names, and not the state, is never replaced.
func (s definition) trust(dir string, want, now aptSource) trust {
	words := strings.Fields(strings.ReplaceAll(now.Option("signed-by"), ",", " "))
	// The others are fingerprints, or the lines of a key in the stanza itself.
	signedBy := slices.DeleteFunc(words, func(word string) bool {
		return !filepath.IsAbs(word) || strings.Contains(now.Option("signed-by"), armorStart)
	})
	return trust{dir: dir, signedBy: signedBy, exclusive: !s.AptKey && len(signedBy) > 0 && want.Option("signed-by") != ""}
}

// planArchive leaves a new archive to apt-add-repository, which knows how to get its key.
func (s definition) planArchive(env *module.Env, dir string) (*state.Plan, error) {
	sources, err := readSources(dir, "")
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	present := sources.Find(s.isBinaryArchive)
	switch {
	case present == nil && s.enabled():
		addCommand(p, "add the archive "+s.archive(), "apt-add-repository", "-y", "ppa:"+s.archive()).Reports("repo", "ppa:"+s.archive())
	case present != nil && present.Disabled == s.enabled():
		want := *present
		want.Disabled = !s.enabled()
		_, now := sources.Set(want)
		writeChanges(p, present.Describe(), now.Describe(), sources.Edits()...)
	}
	s.planRefresh(p, env)
	return p, nil
}

func (s removal) planApt(env *module.Env, dir string) (*state.Plan, error) {
	sources, err := readSources(dir, "")
	if err != nil {
		return nil, err
	}
	name := s.Name
	if s.archive() != "" {
		name = "ppa:" + s.archive()
		sources.Remove(s.isArchive, nil)
	} else {
		unwanted, err := parseSource(name)
		if err != nil {
			return nil, err
		}
		architectures := func(s aptSource) []string { return slices.Sorted(strings.SplitSeq(s.Option("arch"), ",")) }
		sources.Remove(func(source aptSource) bool {
			return source.Overlaps(unwanted) && slices.Equal(architectures(source), architectures(unwanted))
		}, unwanted.Components)
	}
	p, edits := new(state.Plan), sources.Edits()
	if len(edits) == 0 {
		return p, nil
	}
	// The key goes first, since once the source is gone no later run would try again.
	if s.KeyID != "" {
		if err := planDistrust(p, dir, s.KeyID); err != nil {
			return nil, err
		}
	}
	write(p, edits...).Reports("repo", name)
	addRefresh(p, env, pkgmgr.Options{})
	return p, nil
}
