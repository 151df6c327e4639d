package sshkey

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestEveryEncryptionOfSSHKeygen(t *testing.T) {
	keygen := testkit.NeedProgram(t, "ssh-keygen")
	const passphrase = " it's $open"
	var path string
	for _, options := range []string{
		"-t ed25519", "-t ecdsa -m PEM", "-t ed25519 -Z aes256-gcm@openssh.com", "-t ed25519 -Z chacha20-poly1305@openssh.com",
		"-t rsa -b 1024 -Z aes128-ctr", "-t ecdsa -m PKCS8",
	} {
		path = filepath.Join(t.TempDir(), "key")
		testkit.Check(t, exec.Command(keygen, append(strings.Fields(options), "-q", "-a", "1", "-N", passphrase, "-f", path)...).Run())
		_, err := ReadPrivate(path, "")
		testkit.WantError(t, err, "is encrypted: set priv_passwd")
		_, err = ReadPrivate(path, "wrong")
		testkit.WantError(t, err, "priv_passwd does not open")
		signer, err := ReadPrivate(path, passphrase)
		if err != nil {
			t.Errorf("%s: %v", options, err)
			continue
		}
		public := testkit.Must(ReadPublic(path + ".pub"))[0]
		if !bytes.Equal(signer.PublicKey().Marshal(), public.Marshal()) || public.Verify(nil, testkit.Must(signer.Sign(rand.Reader, nil))) != nil {
			t.Errorf("%s: it is another key", options)
		}
	}
	t.Setenv("PATH", t.TempDir())
	_, err := ReadPrivate(path, passphrase)
	testkit.WantError(t, err, "ssh-add, which is not installed", "ssh-keygen -p")
}

func TestKeysAsWindowsSavesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	testkit.Run(t, testkit.NeedProgram(t, "ssh-keygen"), "-t", "ed25519", "-Z", "aes256-gcm@openssh.com", "-q", "-a", "1", "-N", "open sesame", "-f", path)
	for file, start := range map[string]string{path: "\uFEFF", path + ".pub": "\uFEFF# revoked\n"} {
		text := start + strings.TrimSpace(string(testkit.Must(os.ReadFile(file))))
		testkit.Check(t, os.WriteFile(file, []byte(strings.ReplaceAll(text, "\n", " \r\n")), 0o600))
	}
	private, public := testkit.Must(ReadPrivate(path, "open sesame")), testkit.Must(ReadPublic(path+".pub"))
	if len(public) != 1 || !bytes.Equal(private.PublicKey().Marshal(), public[0].Marshal()) {
		t.Errorf("the public keys are %v", public)
	}
}
