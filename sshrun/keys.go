package sshrun

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/xssh/xssh/internal/memo"
)

type (
	privateKeyKey struct{ path, passphrase string }
	publicKeysKey string
	agentKey      string
)

// signer returns the key in a file. If the file is locked, lives on a token or
// is only a public key, the agent may still hold that key.
func (d *Dialer) signer(path, passphrase, agentSocket string) (ssh.Signer, error) {
	signer, err := memo.Get(&d.cache, privateKeyKey{path, passphrase}, func() (ssh.Signer, error) {
		return readPrivateKey(path, passphrase)
	})
	if err == nil {
		return signer, nil
	}
	public, _ := d.publicKeys(strings.TrimSuffix(path, ".pub") + ".pub")
	if locked, ok := errors.AsType[*lockedError](err); ok && locked.public != nil {
		public = []ssh.PublicKey{locked.public}
	}
	if len(public) > 0 {
		held, _ := d.agentSigners(agentSocket) // the file's own error says more
		for _, signer := range held {
			if sameKey(signer.PublicKey(), public[0]) {
				return signer, nil
			}
		}
	}
	return nil, err
}

type lockedError struct {
	reason string
	public ssh.PublicKey // nil in the older formats
}

func (e *lockedError) Error() string { return e.reason }

func readPrivateKey(path, passphrase string) (ssh.Signer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	signer, err := ssh.ParsePrivateKey(content)
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if passphrase == "" {
			return nil, &lockedError{path + " is encrypted: set priv_passwd, or add it to the agent", missing.PublicKey}
		}
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(content, []byte(passphrase)); err != nil {
			return nil, &lockedError{fmt.Sprintf("priv_passwd does not open %s: %v", path, err), missing.PublicKey}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a private key that xssh can read: %w", path, err)
	}
	return signer, nil
}

func (d *Dialer) publicKeys(path string) ([]ssh.PublicKey, error) {
	return memo.Get(&d.cache, publicKeysKey(path), func() ([]ssh.PublicKey, error) { return readPublicKeys(path) })
}

func readPublicKeys(path string) ([]ssh.PublicKey, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(content, []byte("SSHKRL")) {
		return nil, fmt.Errorf("%s is a binary revocation list, which xssh cannot read", path)
	}
	var keys []ssh.PublicKey
	for line := range bytes.Lines(content) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil {
			return nil, fmt.Errorf("%s has a line that is not a public key", path)
		}
		keys = append(keys, key)
	}
	return keys, nil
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
