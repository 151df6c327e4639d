package ssh

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("ssh_known_hosts.present", HostPresent{Trust: Trust{Server: newServer()}}, state.Undoable)
	state.Register("ssh_known_hosts.absent", HostAbsent{}, state.Undoable)
}

// knownHosts is the arguments that name a known_hosts file.
type knownHosts struct {
	User   string `arg:"user"`   // Whose file it is; with none, the system's.
	Config string `arg:"config"` // The file, relative to the user's home.
}

// Edits implements [state.Editor].
func (k knownHosts) Edits(env *module.Env) []string {
	return pathOf(knownHostsOf(env, k.User, k.Config))
}

// HostPresent keeps a server's keys in a known_hosts file. With neither key nor fingerprint, it trusts what the server says.
type HostPresent struct {
	Trust
	knownHosts
}

// Plan implements [state.State].
func (s HostPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	file, missing := knownHostsOf(env, s.User, s.Config)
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
	// A server that is not yet known may be one that an earlier state starts.
	var keys []hostKey
	if s.Key != "" || len(stored) > 0 || !env.Test {
		if keys, err = s.Replacements(ctx, stored); keys == nil {
			return p, err
		}
	}
	pinned := []string{text} // the name in each new line is hashed with a new salt
	for _, key := range keys {
		pinned = append(pinned, key.Key)
	}
	state.RunningIn(ctx).Pin.InPlaceOfChanges(pinned...)
	p.Add("store the keys of "+s.Name, func(ctx context.Context) error { return file.Write(ctx, s.WithKeys(text, keys)) }).
		Reports("old", orNull(stored)).Reports("new", keys)
	return p, nil
}

// HostAbsent keeps a server out of a known_hosts file.
type HostAbsent struct {
	Name string `arg:"name,required"` // The server, as the file names it.
	knownHosts
}

// Plan implements [state.State].
func (s HostAbsent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	file, missing := knownHostsOf(env, s.User, s.Config)
	text, err := read(file, missing)
	if err != nil {
		return nil, err
	}
	p, server := new(state.Plan), Server{Name: s.Name}
	stored, err := server.KeysIn(text)
	if len(stored) > 0 {
		p.Add("forget the keys of "+s.Name, func(ctx context.Context) error { return file.Write(ctx, server.WithKeys(text, nil)) }).
			Reports("old", stored).Reports("new", nil)
	}
	return p, err
}
