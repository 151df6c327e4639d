package ssh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/salt/state"
)

// Trust is the arguments that name a server and say which of its keys to believe.
type Trust struct {
	Server
	Fingerprint string `arg:"fingerprint"` // The fingerprint that one of the server's keys must have, as hex digits with colons.
	Key         string `arg:"key"`         // The server's public key, of the type enc; the server is then not asked.
}

// Validate refuses a key without its type, and a bad name.
func (t Trust) Validate() error {
	if t.Key != "" && t.Type == "" {
		return errors.New("key needs enc, the type of the key")
	}
	return t.Server.Validate()
}

func (t Trust) hasFingerprint(key hostKey) bool {
	return strings.EqualFold(key.Fingerprint, t.Fingerprint)
}

// Replacements returns the keys to store for the server, or nil if the stored ones will do.
func (t Trust) Replacements(ctx context.Context, stored []hostKey) ([]hostKey, error) {
	if t.Key == "" && t.Fingerprint != "" && slices.ContainsFunc(stored, t.hasFingerprint) {
		return nil, nil
	}
	keys, err := t.wanted(ctx)
	if err != nil {
		return nil, err
	}
	have, want := blobs(t.ofType(stored)), blobs(keys)
	if slices.Equal(have, want) || t.Key != "" && slices.Contains(have, want[0]) {
		return nil, nil
	}
	return keys, nil
}

func (t Trust) ofType(keys []hostKey) []hostKey {
	return slices.DeleteFunc(slices.Clone(keys), func(key hostKey) bool { return !t.wants(key) })
}

func (t Trust) wanted(ctx context.Context) (keys []hostKey, err error) {
	if t.Key != "" {
		keys, err = t.given(strings.TrimSpace(t.Key))
	} else {
		keys, err = state.Once(ctx, t.Server, func() ([]hostKey, error) { return t.scan(ctx) })
		keys = t.ofType(keys)
	}
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0:
		return nil, fmt.Errorf("%s gave no host key", t.Name)
	case t.Fingerprint != "" && !slices.ContainsFunc(keys, t.hasFingerprint):
		return nil, fmt.Errorf("no key of %s has the fingerprint %s", t.Name, t.Fingerprint)
	}
	return keys, nil
}

func blobs(keys []hostKey) []string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Key)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
