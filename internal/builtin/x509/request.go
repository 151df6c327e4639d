package x509

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
)

// CheckRequest refuses arguments from which no signing request can be made.
func (s signing) CheckRequest() error {
	if s.PrivateKey == "" {
		return errors.New(`the argument "private_key" is required`)
	}
	for _, kind := range s.kinds() {
		if describesIssuer(kind.name) && data.Truth(kind.value) {
			return fmt.Errorf("a signing request cannot have %s, which is for the issuer to say", kind.name)
		}
	}
	return s.check()
}

// requestSpec is a signing request that has yet to be signed itself.
type requestSpec struct {
	args     signing
	template x509.CertificateRequest
	key      crypto.Signer
}

// Request reads the key that the arguments name.
func (s signing) Request() (r *requestSpec, err error) {
	if err := s.CheckRequest(); err != nil {
		return nil, err
	}
	r = &requestSpec{args: s}
	if r.key, err = loadKey("private_key", s.PrivateKey, s.Passphrase); err != nil {
		return nil, err
	}
	r.template.RawSubject, _ = s.name()
	r.template.SignatureAlgorithm = s.algorithm(kindOf(r.key.Public()).Algo)
	r.template.ExtraExtensions, err = s.encode(parties{subject: r.key.Public()})
	return r, err
}

// Differences returns why a request has to be made again.
func (r *requestSpec) Differences(have *x509.CertificateRequest) *data.Map {
	changes := new(data.Map)
	if !sameKey(r.key.Public(), have.PublicKey) {
		changes.Set("private_key", true)
	} else if have.SignatureAlgorithm != r.template.SignatureAlgorithm {
		changes.Set("digest", r.args.Digest)
	}
	if !r.args.sameName(have.RawSubject, r.template.RawSubject) {
		changes.Set("subject_name", nameText(r.template.RawSubject))
	}
	if extensions := extensionChanges(have.Extensions, r.template.ExtraExtensions); extensions != nil {
		changes.Set("extensions", extensions)
	}
	return changes
}

// Sign returns the content of a file with the request.
func (r *requestSpec) Sign() ([]byte, error) {
	der, err := x509.CreateCertificateRequest(rand.Reader, &r.template, r.key)
	return r.args.Encoding.Encode("CERTIFICATE REQUEST", der), err
}
