package sshrun

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/ssh/sshkey"
)

type (
	privateKeyKey struct{ path, passphrase string }
	publicKeysKey string
	agentKey      string
)

// signer returns the key in a file. If the file is locked, lives on a token or
// is only a public key or a certificate, the agent may still hold that key.
func (d *Dialer) signer(path, passphrase, agentSocket string) (ssh.Signer, error) {
	signer, err := memo.Get(&d.cache, privateKeyKey{path, passphrase}, func() (ssh.Signer, error) {
		return sshkey.ReadPrivate(path, passphrase)
	})
	if err == nil {
		return signer, nil
	}
	public, _ := d.publicKeys(strings.TrimSuffix(path, ".pub") + ".pub")
	if len(public) == 0 {
		public, _ = d.publicKeys(certificateOf(path))
	}
	if locked, ok := errors.AsType[*sshkey.LockedError](err); ok && locked.Public != nil {
		public = []ssh.PublicKey{locked.Public}
	}
	if len(public) > 0 {
		held, _ := d.agentSigners(agentSocket) // the file's own error says more
		for _, wanted := range []ssh.PublicKey{public[0], plainKey(public[0])} {
			if i := slices.IndexFunc(held, func(signer ssh.Signer) bool { return sameKey(signer.PublicKey(), wanted) }); i >= 0 {
				return held[i], nil
			}
		}
	}
	return nil, err
}

// certificateOf returns where a key file's certificate would be, which may be that very file.
func certificateOf(path string) string {
	if strings.HasSuffix(path, "-cert.pub") {
		return path
	}
	return strings.TrimSuffix(path, ".pub") + "-cert.pub"
}

func (d *Dialer) publicKeys(path string) ([]ssh.PublicKey, error) {
	return memo.Get(&d.cache, publicKeysKey(path), func() ([]ssh.PublicKey, error) { return sshkey.ReadPublic(path) })
}

func (d *Dialer) agentSigners(socket string) ([]ssh.Signer, error) {
	if socket == "" {
		return nil, nil
	}
	return memo.Get(&d.cache, agentKey(socket), func() ([]ssh.Signer, error) {
		conn, err := net.Dial("unix", socket)
		if err != nil {
			return nil, fmt.Errorf("cannot reach the agent: %w", err)
		}
		d.closeLater(conn)
		signers, err := agent.NewClient(conn).Signers()
		if err != nil {
			return nil, fmt.Errorf("cannot list the agent's keys: %w", err)
		}
		return signers, nil
	})
}
