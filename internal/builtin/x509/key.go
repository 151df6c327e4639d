package x509

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"

	"github.com/xssh/xssh/internal/base/diag"
)

// Faults in reading a private key.
var (
	errNotKey     = errors.New("it is not a private key that xssh can read")
	errPassphrase = errors.New("the key is encrypted, and the passphrase is missing or wrong")
)

// keyKind is the type and size of a key.
type keyKind struct {
	Algo string `arg:"algo"`         // One of rsa, ec and ed25519.
	Size int    `arg:"keysize|bits"` // The size in bits: 2048 for rsa and 256 for ec unless given.
}

// defaultKeyKind holds the defaults of the arguments.
var defaultKeyKind = keyKind{Algo: "rsa"}

// Bits returns the size, which is 0 for the types that have only one.
func (k keyKind) Bits() int {
	if k.Size != 0 {
		return k.Size
	}
	return map[string]int{"rsa": 2048, "ec": 256}[k.Algo]
}

// Check refuses a kind of key that cannot be made.
func (k keyKind) Check() error {
	switch bits := k.Bits(); {
	case k.Algo != "rsa" && k.Algo != "ec" && k.Algo != "ed25519":
		return diag.Unsupportedf("xssh supports the algo rsa, ec or ed25519, not %q", k.Algo)
	case k.Algo == "rsa" && (bits < 1024 || bits > 16384):
		return errors.New("the keysize of an rsa key is from 1024 to 16384")
	case k.Algo == "ec" && bits != 256 && bits != 384 && bits != 521:
		return errors.New("the keysize of an ec key is 256, 384 or 521")
	case k.Algo == "ed25519" && bits != 0:
		return errors.New("an ed25519 key takes no keysize")
	}
	return nil
}

// Generate makes a new key.
func (k keyKind) Generate() (crypto.Signer, error) {
	if err := k.Check(); err != nil {
		return nil, err
	}
	switch k.Algo {
	case "rsa":
		return rsa.GenerateKey(rand.Reader, k.Bits())
	case "ec":
		return ecdsa.GenerateKey(map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[k.Bits()], rand.Reader)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

// kindOf returns the type and size of a key.
func kindOf(key crypto.PublicKey) keyKind {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return keyKind{"rsa", key.N.BitLen()}
	case *ecdsa.PublicKey:
		return keyKind{"ec", key.Params().BitSize}
	}
	return keyKind{Algo: "ed25519"}
}

func sameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// parseKey reads a private key in PEM or DER. The passphrase is used only if the key is encrypted.
func parseKey(content []byte, passphrase string) (key crypto.Signer, encrypted bool, err error) {
	block := &pem.Block{Bytes: content}
	if blocks := blocksOf(content, "PRIVATE KEY"); len(blocks) > 0 {
		block = blocks[0]
	}
	der, encrypted, err := decryptKey(block, passphrase)
	if err != nil {
		return nil, encrypted, err
	}
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		parsed, err = x509.ParsePKCS1PrivateKey(der)
	}
	if err != nil {
		parsed, err = x509.ParseECPrivateKey(der)
	}
	switch key, signs := parsed.(crypto.Signer); {
	case err == nil && signs:
		return key, encrypted, nil
	case encrypted:
		return nil, true, errPassphrase
	}
	return nil, false, errNotKey
}

// encodeKey returns a key as PKCS #8, encrypted if there is a passphrase.
func encodeKey(key crypto.Signer, passphrase string, encoding Encoding) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil || passphrase == "" {
		return encoding.Encode("PRIVATE KEY", der), err
	}
	der, err = encryptKey(der, passphrase)
	return encoding.Encode("ENCRYPTED PRIVATE KEY", der), err
}
