package planfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/controller/keyfile"
	"github.com/xssh/xssh/internal/format/textenc"
)

// KeyVariable names the environment variable that takes the place of the key file, where machines share plans.
const KeyVariable = "XSSH_PLAN_KEY"

const (
	keyName     = "xssh-plan.key"
	shortestKey = 32
)

// Key encrypts plans, and vouches for them.
type Key struct {
	id, file string
	cipher   cipher.AEAD
}

// FindKey returns the key of the environment, or else the one in a folder, or else nil.
func FindKey(dir string) (*Key, error) {
	if text, set := os.LookupEnv(KeyVariable); set {
		return parseKey(text, KeyVariable)
	}
	return readKey(dir)
}

// NamedKey returns the key file that the plan names, if it is on this machine. It is for showing a plan:
// one that is applied must not choose the key that vouches for it.
func (f *File) NamedKey() *Key {
	if info, err := os.Stat(f.KeyFile); err != nil || !info.Mode().IsRegular() || filepath.Base(f.KeyFile) != keyName {
		return nil
	}
	key, _ := readKey(filepath.Dir(f.KeyFile))
	return key
}

// EnsureKey is [FindKey], but makes a key in the folder if there is none.
func EnsureKey(dir string) (*Key, error) {
	if key, err := FindKey(dir); key != nil || err != nil {
		return key, err
	}
	if _, err := keyfile.Create(filepath.Join(dir, keyName), []byte(rand.Text()+rand.Text()+"\n")); err != nil {
		return nil, fmt.Errorf("cannot make the key for plans; set pki_dir or %s: %w", KeyVariable, err)
	}
	return readKey(dir)
}

func readKey(dir string) (*Key, error) {
	path, err := filepath.Abs(filepath.Join(dir, keyName))
	if err != nil {
		return nil, err
	}
	text, err := textenc.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	key, err := parseKey(text, path)
	if err == nil {
		key.file = path
	}
	return key, err
}

func parseKey(text, origin string) (*Key, error) {
	if text = strings.TrimSpace(text); len(text) < shortestKey {
		return nil, fmt.Errorf("%s must hold at least %d random characters, as from: openssl rand -hex 32", origin, shortestKey)
	}
	const keySize, idSize = 32, 8
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, formatName, keySize+idSize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{id: hex.EncodeToString(derived[keySize:]), cipher: sealer}, err
}
