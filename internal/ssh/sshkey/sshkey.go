// Package sshkey reads SSH key files.
package sshkey

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/format/textenc"
)

// LockedError is the error for an encrypted key that was not opened.
type LockedError struct {
	reason string
	Public ssh.PublicKey // nil in the older formats
}

func (e *LockedError) Error() string { return e.reason }

// ReadPrivate reads a private key. The passphrase is used only if the key is encrypted.
func ReadPrivate(path, passphrase string) (ssh.Signer, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content := []byte(text)
	if block, _ := pem.Decode(content); block != nil {
		content = pem.EncodeToMemory(block) // ssh-add takes no other line ends
	}
	signer, err := ssh.ParsePrivateKey(content)
	if bytes.Contains(content, []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----")) {
		err = new(ssh.PassphraseMissingError) // PKCS#8, which x/crypto does not know
	}
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if passphrase == "" {
			return nil, &LockedError{path + " is encrypted: set priv_passwd, or add it to the agent", missing.PublicKey}
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(content, []byte(passphrase))
		if err != nil && !errors.Is(err, x509.IncorrectPasswordError) {
			signer, err = openWithSSHAdd(content, passphrase)
		}
		if err != nil {
			return nil, &LockedError{fmt.Sprintf("priv_passwd does not open %s: %v", path, err), missing.PublicKey}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a private key that xssh can read: %w", path, err)
	}
	return signer, nil
}

// ReadPublic reads public keys or certificates, one a line.
func ReadPublic(path string) ([]ssh.PublicKey, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content := []byte(text)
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
