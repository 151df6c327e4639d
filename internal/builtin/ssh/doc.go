// Package ssh edits authorized_keys and known_hosts files: the ssh_auth and ssh_known_hosts states, and the ssh functions.
// It reads both formats itself, since x/crypto/ssh is too large for the runner.
package ssh
