package sshrun

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/sshconfig"
)

// EnsureKey returns the authorized_keys line for the private key at path. If
// there is none, it first makes an Ed25519 key there, with a .pub file beside it.
func EnsureKey(path, passphrase string) (string, error) {
	path = sshconfig.ExpandHome(path)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := makeKey(path, passphrase); err != nil {
			return "", fmt.Errorf("cannot make the key %s: %w", path, err)
		}
	}
	signer, err := readPrivateKey(path, passphrase)
	if err == nil {
		return authorizedLine(signer.PublicKey()), nil
	}
	if locked, ok := errors.AsType[*lockedError](err); ok && locked.public != nil {
		return authorizedLine(locked.public), nil
	}
	return "", err
}

func authorizedLine(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) + " xssh"
}

func makeKey(path, passphrase string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, "xssh")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(private, "xssh", []byte(passphrase))
	}
	if err != nil {
		return err
	}
	public, err := ssh.NewPublicKey(private.Public())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if err := errors.Join(pem.Encode(temporary, block), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a key that another run has just made and deployed.
	if err := os.Link(temporary.Name(), path); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.WriteFile(path+".pub", []byte(authorizedLine(public)+"\n"), 0o644)
}

// authorizeScript is one line with no single quote, backslash or "!", so that any login shell passes it on to sh.
const authorizeScript = `exec 2>&1; umask 077; read -r type key note && cd && mkdir -p .ssh && f=.ssh/authorized_keys && touch $f || exit 1; ` +
	`if grep -v "^ *#" $f | grep -F -e "$type $key" >/dev/null; then exit 0; fi; ` +
	`if [ -n "$(tail -c 1 $f)" ]; then echo >>$f; fi; echo "$type $key $note" >>$f || exit 1; ` +
	`if command -v restorecon >/dev/null; then restorecon .ssh $f; fi; echo xssh-key-added`

// Authorize adds a line from [EnsureKey] to the login user's authorized_keys,
// and reports whether it did: a key that is already there is left alone.
func (c *Conn) Authorize(ctx context.Context, line string) (added bool, err error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return false, fmt.Errorf("cannot deploy the key: %w", err)
	}
	p, err := c.Start(ctx, "exec sh -c '"+authorizeScript+"'", false)
	if err != nil {
		return false, err
	}
	defer p.Close()
	return await(ctx, func() (bool, error) {
		_, _ = io.WriteString(p.Stdin, authorizedLine(key)+"\n") // if this fails, so does the script
		_ = p.Stdin.Close()
		var said tail
		_, _ = io.Copy(&said, io.LimitReader(p.Stdout, 1<<20))
		status, err := p.Wait()
		if err == nil && status != 0 {
			err = errors.New(oneLine(string(said)))
		}
		if err != nil {
			return false, fmt.Errorf("cannot add the key to authorized_keys: %w", err)
		}
		return strings.Contains(string(said), "xssh-key-added"), nil
	})
}
