// Package sshrun runs commands on hosts over SSH. It reaches a host wherever the
// ssh command would, by the user's ssh config, keys, agent and known_hosts, but
// needs no ssh program and never prompts.
//
// If a host hangs up at its MaxAuthTries, it is dialled again for the remaining keys. Which one
// it took is then noted in the user's cache directory, and that one is offered first from then on.
//
// Make one [Dialer] for all hosts, call [Dialer.Dial] for each, and then [Conn.Start].
// The repository's docs/reference/ssh.md lists the ssh options that are honoured.
package sshrun

import "time"

// Host says how to reach and log in to one host. Only Address is required.
// A field that is set beats Options, which beat the ssh config.
type Host struct {
	// Address is a name, an IP address or an alias in the ssh config. It may start with "user@".
	Address string
	// Port is 22 unless something sets it.
	Port int
	// User is root unless something sets it.
	User string
	// Password is tried after all keys, also as the answer to a keyboard-interactive prompt.
	Password string
	// KeyFile is a private key to try first. It takes ~ and % tokens, as IdentityFile does.
	KeyFile string
	// KeyPassphrase opens encrypted key files. Without it, such a key is looked for in the agent.
	// A key in PKCS#8, or with another cipher than ssh-keygen's default, takes the program ssh-add.
	KeyPassphrase string
	// IdentitiesOnly offers no keys from the agent but those of the key files.
	IdentitiesOnly bool
	// Timeout bounds connecting and logging in, retries included. Unless given it is 65 seconds, or
	// ConnectTimeout if that is longer. ConnectTimeout itself bounds each connection and its key exchange, not the login.
	Timeout time.Duration
	// Options holds ssh options, each written Key=value as for ssh -o.
	Options []string
	// RemoteForwards holds forwards from the host, each written as for ssh -R.
	RemoteForwards []string
	// KnownHostsFile, if that file exists, replaces ~/.ssh/known_hosts.
	KnownHostsFile string
	// HostKeys also applies to the jump hosts on the way.
	HostKeys HostKeyPolicy
}

// HostKeyPolicy says what to do about a host's key.
type HostKeyPolicy int

const (
	// CheckHostKeys refuses a key that is unknown or has changed, unless StrictHostKeyChecking says otherwise.
	CheckHostKeys HostKeyPolicy = iota
	// AcceptNewHostKey also accepts an unknown key, and records it in known_hosts.
	AcceptNewHostKey
	// IgnoreHostKeys neither checks nor records keys, so anyone on the way can pose as the host.
	IgnoreHostKeys
)
