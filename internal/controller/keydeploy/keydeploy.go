// Package keydeploy is --key-deploy: it makes a key if need be, and lets it log in to a host.
package keydeploy

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/controller/keyfile"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/ssh/sshkey"
	"github.com/xssh/xssh/sshrun"
)

// EnsureKey returns the authorized_keys line for the private key at path. If
// there is none, it first makes an Ed25519 key there, with a .pub file beside it.
func EnsureKey(path, passphrase string) (string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := makeKey(path, passphrase); err != nil {
			return "", fmt.Errorf("cannot make the key %s: %w", path, err)
		}
	}
	signer, err := sshkey.ReadPrivate(path, passphrase)
	if err == nil {
		return authorizedLine(signer.PublicKey()), nil
	}
	if locked, ok := errors.AsType[*sshkey.LockedError](err); ok && locked.Public != nil {
		return authorizedLine(locked.Public), nil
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
	if created, err := keyfile.Create(path, pem.EncodeToMemory(block)); !created {
		return err
	}
	return os.WriteFile(path+".pub", []byte(authorizedLine(public)+"\n"), 0o644)
}

// authorizeScript is one line with no single quote, backslash or "!", so that any login shell passes it on to sh.
const authorizeScript = `exec 2>&1; umask 077; read -r type key note && cd && mkdir -p .ssh && f=.ssh/authorized_keys && touch $f || exit 1; ` +
	`if grep -v "^ *#" $f | grep -F -e "$type $key" >/dev/null; then exit 0; fi; ` +
	`if [ -n "$(tail -c 1 $f)" ]; then echo >>$f; fi; echo "$type $key $note" >>$f || exit 1; ` +
	`if command -v restorecon >/dev/null; then restorecon .ssh $f; fi; exit 0`

// Authorize adds a line from [EnsureKey] to the login user's authorized_keys, unless that key is there.
func Authorize(ctx context.Context, conn *sshrun.Conn, line string) error {
	const mostOutput = 1 << 20
	p, err := conn.Start(ctx, "exec sh -c '"+authorizeScript+"'", false)
	if err != nil {
		return err
	}
	defer p.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = io.WriteString(p.Stdin, line+"\n") // if this fails, so does the script
	_ = p.Stdin.Close()
	said, _ := io.ReadAll(io.LimitReader(p.Stdout, mostOutput)) // a broken stream has no exit status
	status, err := p.Wait()
	if err == nil && status != 0 {
		// What comes before the last line is the login's own noise.
		text := strings.TrimSpace(string(said))
		err = fmt.Errorf("exit status %d: %s", status, runewidth.Truncate(printable.Line(text[strings.LastIndexByte(text, '\n')+1:]), 500, "..."))
	}
	if err != nil {
		return fmt.Errorf("cannot add the key to authorized_keys: %w", err)
	}
	return nil
}
