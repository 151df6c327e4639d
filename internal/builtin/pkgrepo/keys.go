package pkgrepo

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

const armorStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

// dearmor returns OpenPGP public keys in binary form, whichever form they are in.
// The armor package of x/crypto is deprecated, and its successor is large for the runner.
func dearmor(keys string) (string, error) {
	binary := keys
	if blocks := strings.Split(keys, armorStart)[1:]; len(blocks) > 0 {
		binary = ""
		for _, block := range blocks {
			block, _, _ = strings.Cut(block, "-----END")
			var digits strings.Builder
			for line := range strings.Lines(block) {
				// Headers have a colon, and the checksum is = and four digits.
				if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
					digits.WriteString(line)
				}
			}
			packets, err := base64.StdEncoding.DecodeString(digits.String())
			if err != nil {
				return "", fmt.Errorf("the signing key is damaged: %w", err)
			}
			binary += string(packets)
		}
	}
	publicKeyPackets := []byte{0x98, 0x99, 0x9a, 0xc6}
	if binary == "" || !slices.Contains(publicKeyPackets, binary[0]) {
		return "", errors.New("the signing key is not an OpenPGP public key")
	}
	return binary, nil
}

// trustKey stores signing keys in a keyring. With none named, the apt of that folder trusts them for every repository.
func trustKey(keys, keyring, folder string) error {
	binary, err := dearmor(keys)
	if err != nil {
		return err
	}
	switch {
	case keyring == "":
		keyring = fmt.Sprintf("%s/trusted.gpg.d/xssh-%.8x.gpg", folder, sha256.Sum256([]byte(binary)))
	case !strings.HasSuffix(keyring, ".asc"):
	case strings.Contains(keys, armorStart):
		binary = keys
	default:
		return fmt.Errorf("the signing key is binary, so apt would not read it from %s: end that name in .gpg", keyring)
	}
	if err := hostfs.MakeDirs(filepath.Dir(keyring), hostfs.Perms{Mode: arg.Mode{Bits: 0o755, Set: true}}); err != nil {
		return err
	}
	return atomicfile.Write(keyring, strings.NewReader(binary), atomicfile.Options{Mode: arg.Mode{Bits: 0o644, Set: true}})
}

// receiveKeys fetches keys from a key server with gpg, which checks that they have those ids.
func receiveKeys(ctx context.Context, server string, ids []string) (string, error) {
	home, err := os.MkdirTemp("", "xssh-gpg-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	gpg := []string{"gpg", "--batch", "--homedir", home}
	if _, err := shell.Output(ctx, slices.Concat(gpg, []string{"--keyserver", server, "--recv-keys", "--"}, ids)...); err != nil {
		return "", err
	}
	return shell.Output(ctx, slices.Concat(gpg, []string{"--armor", "--export", "--"}, ids)...)
}
