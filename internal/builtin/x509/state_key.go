package x509

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

var privateMode = arg.Mode{Bits: 0o400, Set: true}

func init() {
	private := defaultFile
	private.Mode = privateMode
	state.Register("x509.private_key_managed", PrivateKey{File: private, keyKind: defaultKeyKind, Encoding: pemEncoding}, state.Undoable)
	state.Register("x509.pem_managed", PEM{File: defaultFile}, state.Undoable)
}

// PrivateKey keeps a private key in a file, and makes a new one if its type or size differs.
type PrivateKey struct {
	File
	keyKind
	Passphrase string   `arg:"passphrase"` // The passphrase to encrypt it with.
	Encoding   Encoding `arg:"encoding"`   // Either pem or der.
	New        bool     `arg:"new"`        // Make a new key every time; for use with prereq.
	Overwrite  bool     `arg:"overwrite"`  // Replace a file that is not a key, or that the passphrase does not open.

	_ struct{} `inert:"cipher text pkcs12_encryption_compat"`
}

// Validate implements [state.Validator].
func (s PrivateKey) Validate() error { return errors.Join(s.checkFile(), s.Check()) }

// Plan implements [state.State].
func (s PrivateKey) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	if !s.Mode.Set { // no mode must never mean the umask's
		s.Mode = privateMode
	}
	keep, changes, err := s.compare()
	if err != nil {
		return nil, err
	}
	produce := func() (content []byte, err error) {
		if keep == nil {
			if keep, err = s.Generate(); err != nil {
				return nil, err
			}
		}
		return encodeKey(keep, s.Passphrase, s.Encoding)
	}
	return s.plan(ctx, env, rewrite{what: "private key", changes: changes, produce: produce, always: s.New})
}

// compare returns what has to change, and the present key if it can stay.
func (s PrivateKey) compare() (keep crypto.Signer, changes *data.Map, err error) {
	content, exists, err := s.read()
	if len(content) == 0 || s.New {
		return nil, s.absence(exists), err
	}
	keep, encrypted, err := parseKey(content, s.Passphrase)
	switch {
	case err != nil && !s.Overwrite:
		return nil, nil, fmt.Errorf("%s: %w; set overwrite to replace it", s.Name, err)
	case errors.Is(err, errPassphrase):
		return nil, data.NewMap("passphrase", true, "replaced", s.Name), nil
	case keep == nil:
		return nil, s.absence(true), nil
	}
	changes = new(data.Map)
	if have := kindOf(keep.Public()); have.Algo != s.Algo {
		keep = nil
		changes.Set("algo", s.Algo)
	} else if have.Size != s.Bits() {
		keep = nil
		changes.Set("keysize", s.Bits())
	}
	if encrypted != (s.Passphrase != "") {
		changes.Set("passphrase", true)
	}
	if encodingOf(content) != s.Encoding {
		changes.Set("encoding", string(s.Encoding))
	}
	return keep, changes, nil
}

// PEM writes PEM text to a file, with its lines put in order. It shows no diff, since the text may be a key.
// Without a mode, a new file that holds a private key gets 0400.
type PEM struct {
	File
	Text material `arg:"text,required"` // The PEM text, or the path of a file that holds it.
}

// Validate implements [state.Validator].
func (s PEM) Validate() (err error) {
	if s.Text.Path() == "" {
		_, err = tidyPEM(s.Text)
	}
	return errors.Join(s.checkFile(), err)
}

// Plan implements [state.State].
func (s PEM) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	text, err := tidyPEM(s.Text)
	if err == nil && awaited(ctx, env, []material{s.Text}) {
		err = errAwaited
	}
	if err != nil {
		return unreadable(ctx, env, []material{s.Text}, err)
	}
	if !s.Mode.Set && len(blocksOf([]byte(text), "PRIVATE KEY")) > 0 && !hostfs.IsFile(hostfs.Expand(s.Name)) {
		// Its folders stay open, since certificates often share them.
		s.Mode, s.DirMode = privateMode, cmp.Or(s.DirMode, arg.Mode{Bits: 0o755, Set: true})
	}
	return s.managed([]byte(text)).Plan(ctx, env)
}
