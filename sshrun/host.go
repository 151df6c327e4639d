// Package sshrun reaches hosts over SSH, wherever the ssh command would: it
// follows the user's ssh config, keys, agent and known_hosts, and never prompts.
//
// Make one [Dialer] for a run, and call [Dialer.Dial] for each host.
package sshrun

import "time"

// Host says how to reach and log in to one host. Its fields beat Options, which
// beat the user's ssh config. If none of them names a user, that is root.
type Host struct {
	Address        string
	Port           int
	User           string
	Password       string
	KeyFile        string
	KeyPassphrase  string
	IdentitiesOnly bool
	Timeout        time.Duration // for connecting and logging in, retries included
	Options        []string      // Key=value, as ssh -o takes them
	RemoteForwards []string      // as ssh -R takes them
	KnownHostsFile string        // replaces the user's, if it exists
	HostKeys       HostKeyPolicy
}

// HostKeyPolicy says what to do about a host's key.
type HostKeyPolicy int

// The policies.
const (
	CheckHostKeys    HostKeyPolicy = iota // refuse an unknown key, unless the ssh options say otherwise
	AcceptNewHostKey                      // record an unknown key, and refuse a changed one
	IgnoreHostKeys                        // neither check nor record
)
