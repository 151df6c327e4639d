package x509

import (
	"context"
	"crypto"
	"crypto/x509"
	"time"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("x509.expires", module.ReadsHost, expiresArgs{}, expires)
	module.Register("x509.get_public_key", module.ReadsHost, keyArgs{}, getPublicKey)
	module.Register("x509.get_private_key_size", module.ReadsHost, keyArgs{}, getPrivateKeySize)
	module.Register("x509.verify_private_key", module.ReadsHost, pairArgs{}, verifyPrivateKey)
}

type expiresArgs struct {
	Certificate material `arg:"certificate,required"` // The certificate: a path, or PEM.
	Days        int      `arg:"days"`                 // How many days to look ahead.
}

// expires reports whether a certificate has expired, or will within some days.
func expires(_ context.Context, _ *module.Env, a expiresArgs) (bool, error) {
	certificates, err := load("certificate", a.Certificate, parseCertificates)
	return err == nil && !certificates[0].NotAfter.After(time.Now().AddDate(0, 0, a.Days)), err
}

type keyArgs struct {
	Key        material `arg:"key|private_key,required"` // The key: a path, or PEM.
	Passphrase string   `arg:"passphrase"`               // Its passphrase.
}

func (a keyArgs) public() (crypto.PublicKey, error) {
	return load("key", a.Key, func(content []byte) (crypto.PublicKey, error) { return parsePublicKey(content, a.Passphrase) })
}

// getPublicKey returns, as PEM, the public key of a key, certificate or signing request.
func getPublicKey(_ context.Context, _ *module.Env, a keyArgs) (string, error) {
	key, err := a.public()
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	return string(pemEncoding.Encode("PUBLIC KEY", der)), err
}

// getPrivateKeySize returns the size of a key in bits, or null for an Ed25519 key.
func getPrivateKeySize(_ context.Context, _ *module.Env, a keyArgs) (any, error) {
	key, err := a.public()
	if size := kindOf(key).Size; size > 0 {
		return size, err
	}
	return nil, err
}

type pairArgs struct {
	PrivateKey material `arg:"private_key,required"` // The private key: a path, or PEM.
	PublicKey  material `arg:"public_key,required"`  // A public key, certificate or signing request.
	Passphrase string   `arg:"passphrase"`           // The passphrase of the private key.
}

// verifyPrivateKey reports whether a private key belongs to a public one.
func verifyPrivateKey(_ context.Context, _ *module.Env, a pairArgs) (bool, error) {
	private, err := loadKey("private_key", a.PrivateKey, a.Passphrase)
	if err != nil {
		return false, err
	}
	public, err := keyArgs{Key: a.PublicKey}.public()
	return sameKey(private.Public(), public), err
}
