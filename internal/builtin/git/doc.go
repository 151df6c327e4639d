// Package git clones, updates and configures git repositories.
//
// Tested on the real git, with repositories on the same host and over HTTPS with a password.
// An identity is handed to ssh as its manual says, and was tested with a stand-in for ssh.
package git
