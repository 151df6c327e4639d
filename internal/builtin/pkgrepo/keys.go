package pkgrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// keyring is a file of keys that apt reads.
type keyring struct {
	path   string
	keys   []publicKey
	damage error // why its content cannot be used
}

// readKeyrings takes a missing file for an empty one.
func readKeyrings(paths []string) ([]keyring, error) {
	rings := make([]keyring, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		rings[i].path = path
		rings[i].keys, rings[i].damage = parseKeys(string(content))
	}
	return rings, nil
}

// globalKeyrings returns the files whose keys the apt of that folder trusts for a source that names none.
func globalKeyrings(dir string) []string {
	binary, _ := filepath.Glob(dir + "/trusted.gpg.d/*.gpg")
	armored, _ := filepath.Glob(dir + "/trusted.gpg.d/*.asc")
	return slices.Concat([]string{dir + "/trusted.gpg"}, binary, armored)
}

// save writes keys in the form that apt expects from the file's name.
func save(ctx context.Context, path string, keys []publicKey) error {
	content := joinKeys(keys)
	if strings.HasSuffix(path, ".asc") {
		content = armor(content)
	}
	if err := hostfs.MakeDirs(ctx, filepath.Dir(path), hostfs.Perms{Mode: arg.Mode{Bits: 0o755, Set: true}}); err != nil {
		return err
	}
	return hostfs.Write(ctx, path, strings.NewReader(content), atomicfile.Options{Mode: arg.Mode{Bits: 0o644, Set: true}})
}

// drop takes keys out of a keyring, which is removed if none is left.
func (r keyring) drop(ctx context.Context, unwanted func(publicKey) bool) error {
	switch kept := slices.DeleteFunc(slices.Clone(r.keys), unwanted); len(kept) {
	case len(r.keys):
		return nil
	case 0:
		return hostfs.Unlink(ctx, r.path)
	default:
		return save(ctx, r.path, kept)
	}
}

// trust is where apt looks for the keys of one source.
type trust struct {
	dir       string
	signedBy  []string // its own keyrings, if it has any
	exclusive bool     // the first of them is to have no other key
}

func (t trust) read() ([]keyring, error) {
	if len(t.signedBy) > 0 {
		return readKeyrings(t.signedBy)
	}
	return readKeyrings(globalKeyrings(t.dir))
}

func allKeys(rings []keyring) (keys []publicKey) {
	for _, ring := range rings {
		keys = append(keys, ring.keys...)
	}
	return keys
}

func coversAll(keys, wanted []publicKey) bool {
	return !slices.ContainsFunc(wanted, func(w publicKey) bool {
		return !slices.ContainsFunc(keys, func(k publicKey) bool { return k.covers(w) })
	})
}

func (t trust) holds(rings []keyring, keys []publicKey) bool {
	if t.exclusive {
		return coversAll(rings[0].keys, keys) && coversAll(keys, rings[0].keys)
	}
	return coversAll(allKeys(rings), keys)
}

// add has apt trust the keys, in place of other copies of them.
func (t trust) add(ctx context.Context, keys []publicKey) error {
	rings, err := t.read()
	if err != nil || t.holds(rings, keys) {
		return err
	}
	replaced := func(old publicKey) bool { return slices.ContainsFunc(keys, old.sameAs) }
	switch ring := rings[0]; {
	case t.exclusive:
		return save(ctx, ring.path, keys)
	case len(t.signedBy) > 0 && ring.damage != nil:
		return fmt.Errorf("%s cannot be added to, since %w; with aptkey set to False it would be replaced", ring.path, ring.damage)
	case len(t.signedBy) > 0:
		return save(ctx, ring.path, append(slices.DeleteFunc(ring.keys, replaced), keys...))
	}
	path := fmt.Sprintf("%s/trusted.gpg.d/xssh-%.8x.gpg", t.dir, sha256.Sum256([]byte(joinKeys(keys))))
	errs := []error{save(ctx, path, keys)}
	for _, ring := range rings {
		// apt may stop at an expired copy. The other files belong to packages or to the administrator.
		name := filepath.Base(ring.path)
		if errs[0] == nil && ring.path != path && (name == "trusted.gpg" || strings.HasPrefix(name, "xssh-")) {
			errs = append(errs, ring.drop(ctx, replaced))
		}
	}
	return errors.Join(errs...)
}

type signingKey struct{}

// fetchKey gets the signing key, once for each state.
func (a aptArguments) fetchKey(ctx context.Context, env *module.Env) ([]publicKey, error) {
	return state.Once(ctx, signingKey{}, func() ([]publicKey, error) {
		text, err := a.keyText(ctx, env)
		if err != nil {
			return nil, fmt.Errorf("cannot get the signing key: %w", err)
		}
		keys, err := parseKeys(text)
		if err == nil && len(keys) == 0 {
			err = errNoKey
		}
		if err != nil {
			return nil, fmt.Errorf("the signing key cannot be used: %w", err)
		}
		return keys, nil
	})
}

func (a aptArguments) keyText(ctx context.Context, env *module.Env) (string, error) {
	switch {
	case a.KeyText != "":
		return a.KeyText, nil
	case a.KeyID != nil:
		return receiveKeys(ctx, a.KeyServer, a.KeyID)
	}
	file, err := fetch.Get(ctx, env, a.KeyURL)
	if err != nil {
		return "", err
	}
	return file.Text(ctx)
}

// receiveKeys fetches keys from a key server with gpg, which checks that they have those ids.
func receiveKeys(ctx context.Context, server string, ids []string) (string, error) {
	home, err := os.MkdirTemp("", "xssh-gpg-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	gpg := []string{"gpg", "--batch", "--homedir", home}
	if _, err := shell.Output(ctx, slices.Concat(gpg, []string{"--keyserver", server, "--recv-keys", "--"}, ids)...); err != nil {
		return "", err
	}
	return shell.Output(ctx, slices.Concat(gpg, []string{"--armor", "--export", "--"}, ids)...)
}

// hasItsKey reports whether apt already trusts the signing key. A key that is named by its id is not fetched for that.
func (s definition) hasItsKey(ctx context.Context, env *module.Env, t trust) (bool, error) {
	rings, err := t.read()
	held := allKeys(rings)
	switch {
	case err != nil || len(held) == 0 && s.enabled():
		return false, err
	case !s.enabled() && !s.renewKey: // its key may be gone from the vendor's server too
		return true, nil
	case s.KeyID != nil && !s.renewKey:
		return !slices.ContainsFunc(s.KeyID, func(id string) bool {
			return !slices.ContainsFunc(held, func(key publicKey) bool { return key.hasID(id) })
		}), nil
	}
	keys, err := s.fetchKey(ctx, env)
	return err == nil && t.holds(rings, keys), err
}

// planKey adds a step for the signing key if the source changes, as Salt does, or if apt lacks it.
func (s definition) planKey(ctx context.Context, p *state.Plan, env *module.Env, t trust, sourceChanges bool) error {
	if !s.hasKey() {
		return nil
	}
	if !sourceChanges {
		if trusted, err := s.hasItsKey(ctx, env, t); trusted || err != nil {
			return err
		}
	}
	step := p.Add("trust the signing key", func(ctx context.Context) error {
		keys, err := s.fetchKey(ctx, env)
		if err != nil {
			return err
		}
		return t.add(ctx, keys)
	})
	switch {
	case sourceChanges:
	case len(t.signedBy) > 0:
		step.Reports("signedby", t.signedBy[0])
	default:
		step.Reports("key", t.dir+"/trusted.gpg.d")
	}
	return nil
}

// planDistrust does what apt-key del did, which apt 3 no longer has.
func planDistrust(p *state.Plan, dir, id string) error {
	rings, err := readKeyrings(globalKeyrings(dir))
	unwanted := func(key publicKey) bool { return key.hasID(id) }
	for _, ring := range rings {
		if slices.ContainsFunc(ring.keys, unwanted) {
			p.Add("take the key "+id+" out of "+ring.path, func(ctx context.Context) error { return ring.drop(ctx, unwanted) }).Reports("keyid", id)
		}
	}
	return err
}
