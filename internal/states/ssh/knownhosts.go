package ssh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/ssh"
	"github.com/xssh/xssh/internal/state"
)

func init() {
	state.Register("ssh_known_hosts.present", HostPresent{Server: ssh.NewServer()})
	state.Register("ssh_known_hosts.absent", HostAbsent{})
}

// knownHosts is the arguments that name a known_hosts file.
type knownHosts struct {
	User   string `arg:"user"`   // Whose file it is; with none, the system's.
	Config string `arg:"config"` // The file, relative to the user's home.
}

// HostPresent keeps a server's keys in a known_hosts file. With neither key nor fingerprint, it trusts what the server says.
type HostPresent struct {
	ssh.Server
	knownHosts
	Fingerprint string `arg:"fingerprint"` // The fingerprint that one of the server's keys must have, as hex digits with colons.
	Key         string `arg:"key"`         // The server's public key, of the type enc; the server is then not asked.
}

// Validate implements [state.Validator].
func (s HostPresent) Validate() error {
	if s.Key != "" && s.Type == "" {
		return errors.New("key needs enc, the type of the key")
	}
	return s.Server.Validate()
}

func (s HostPresent) hasFingerprint(key ssh.HostKey) bool {
	return strings.EqualFold(key.Fingerprint, s.Fingerprint)
}

// Plan implements [state.State].
func (s HostPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	file, missing := ssh.KnownHostsOf(s.User, s.Config)
	if missing != nil && !env.Test {
		return nil, missing
	}
	text, err := read(file, missing)
	if err != nil {
		return nil, err
	}
	stored, err := s.KeysIn(text)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	if s.Key == "" && s.Fingerprint != "" && slices.ContainsFunc(stored, s.hasFingerprint) {
		return p, nil
	}
	// A server that is not yet known may be one that an earlier state starts.
	var keys []ssh.HostKey
	if s.Key != "" || len(stored) > 0 || !env.Test {
		if keys, err = s.wanted(ctx); err != nil {
			return nil, err
		}
		have, want := blobs(slices.DeleteFunc(slices.Clone(stored), func(key ssh.HostKey) bool { return !s.Wants(key) })), blobs(keys)
		if slices.Equal(have, want) || s.Key != "" && slices.Contains(have, want[0]) {
			return p, nil
		}
	}
	p.Add("store the keys of "+s.Name, func(ctx context.Context) error { return file.Write(ctx, s.WithKeys(text, keys)) }).
		Reports("old", ssh.OrNull(stored)).Reports("new", keys)
	return p, nil
}

func (s HostPresent) wanted(ctx context.Context) (keys []ssh.HostKey, err error) {
	if s.Key != "" {
		keys, err = s.Given(strings.TrimSpace(s.Key))
	} else {
		keys, err = s.Scan(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0:
		return nil, fmt.Errorf("%s gave no host key", s.Name)
	case s.Fingerprint != "" && !slices.ContainsFunc(keys, s.hasFingerprint):
		return nil, fmt.Errorf("no key of %s has the fingerprint %s", s.Name, s.Fingerprint)
	}
	return keys, nil
}

func blobs(keys []ssh.HostKey) []string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Key)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// HostAbsent keeps a server out of a known_hosts file.
type HostAbsent struct {
	Name string `arg:"name,required"` // The server, as the file names it.
	knownHosts
}

// Plan implements [state.State].
func (s HostAbsent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	file, missing := ssh.KnownHostsOf(s.User, s.Config)
	text, err := read(file, missing)
	if err != nil {
		return nil, err
	}
	p, server := new(state.Plan), ssh.Server{Name: s.Name}
	stored, err := server.KeysIn(text)
	if len(stored) > 0 {
		p.Add("forget the keys of "+s.Name, func(ctx context.Context) error { return file.Write(ctx, server.WithKeys(text, nil)) }).
			Reports("old", stored).Reports("new", nil)
	}
	return p, err
}
