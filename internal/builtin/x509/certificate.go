package x509

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// signing is the arguments that certificates and requests share.
type signing struct {
	PrivateKey material `arg:"private_key,keyword"`                                  // The subject's private key: a path, or PEM.
	Passphrase string   `arg:"private_key_passphrase|public_key_passphrase,keyword"` // The passphrase of the subject's key.
	Digest     string   `arg:"digest|algorithm,keyword"`                             // The signature's hash: sha256, sha384 or sha512.
	Encoding   Encoding `arg:"encoding,keyword"`                                     // Either pem or der.
	subject
	Extensions
}

// defaultSigning holds the defaults of the arguments.
var defaultSigning = signing{Digest: "sha256", Encoding: pemEncoding}

func (s signing) check() error {
	_, badName := s.name()
	_, badExtension := s.encode(parties{})
	var badDigest error
	if s.algorithm("rsa") == 0 {
		badDigest = diag.Unsupportedf("xssh supports the digest sha256, sha384 or sha512, not %q", s.Digest)
	}
	return errors.Join(badName, badExtension, badDigest)
}

func (s signing) algorithm(algo string) x509.SignatureAlgorithm {
	if algo == "ed25519" {
		return x509.PureEd25519
	}
	return map[string]x509.SignatureAlgorithm{
		"rsa sha256": x509.SHA256WithRSA, "rsa sha384": x509.SHA384WithRSA, "rsa sha512": x509.SHA512WithRSA,
		"ec sha256": x509.ECDSAWithSHA256, "ec sha384": x509.ECDSAWithSHA384, "ec sha512": x509.ECDSAWithSHA512,
	}[algo+" "+strings.ToLower(s.Digest)]
}

// certificateSpec is the arguments that describe a certificate.
type certificateSpec struct {
	SigningKey        material   `arg:"signing_private_key,keyword"`            // The issuer's private key: a path, or PEM.
	SigningPassphrase string     `arg:"signing_private_key_passphrase,keyword"` // The passphrase of the issuer's key.
	SigningCert       material   `arg:"signing_cert,keyword"`                   // The issuer's certificate; without it the certificate is self-signed.
	PublicKey         material   `arg:"public_key,keyword"`                     // The subject's public key, or anything that holds it.
	CSR               material   `arg:"csr,keyword"`                            // A request that gives the key, and any subject and extensions not given here.
	SerialNumber      Serial     `arg:"serial_number,keyword"`                  // The serial number, as a number or as hex text; random unless given.
	NotBefore         moment     `arg:"not_before,keyword"`                     // When it becomes valid, as YYYY-MM-DD HH:MM:SS in UTC; now unless given.
	NotAfter          moment     `arg:"not_after,keyword"`                      // When it expires; it beats days_valid.
	DaysValid         int        `arg:"days_valid,keyword"`                     // For how many days a new certificate is valid.
	AppendCerts       []material `arg:"append_certs,keyword"`                   // Certificates to follow it in the file, such as the issuer's.
	Policy            string     `arg:"signing_policy,keyword"`                 // An entry of x509_signing_policies in the pillar or the config, whose arguments beat these.
	signing

	_ struct{} `unsupported:"ca_server copypath pkcs12_passphrase pkcs12_friendlyname" inert:"pkcs12_encryption_compat prepend_cn serial_bits text timeout version"`
}

// defaultCertificate holds the defaults of the arguments.
var defaultCertificate = certificateSpec{DaysValid: 365, signing: defaultSigning}

// Serial is the argument "serial_number".
type Serial struct{ number *big.Int }

// Decode implements [arg.Decoder].
func (s *Serial) Decode(v data.Value) error {
	if v == nil {
		return nil
	}
	base := 10
	if _, isText := v.(string); isText {
		base = 16
	}
	if s.number, _ = new(big.Int).SetString(strings.ReplaceAll(data.Str(v), ":", ""), base); s.number == nil || s.number.Sign() <= 0 || s.number.BitLen() > 159 {
		return errors.New("must be a positive number, or hex digits, of up to 159 bits")
	}
	return nil
}

// moment is a time in UTC, or zero for none.
type moment struct{ at time.Time }

// Decode implements [arg.Decoder].
func (m *moment) Decode(v data.Value) (err error) {
	if v == nil {
		return nil
	}
	if m.at, err = time.Parse(time.DateTime, data.Str(v)); err != nil {
		return errors.New("must be a time such as 2030-01-31 12:00:00")
	}
	return nil
}

// Check refuses arguments from which no certificate can be made.
func (c certificateSpec) Check() error {
	switch {
	case c.SigningKey == "":
		return errors.New(`the argument "signing_private_key" is required`)
	case c.SigningCert != "" && c.PrivateKey == "" && c.PublicKey == "" && c.CSR == "":
		return errors.New("with signing_cert, give the private_key, public_key or csr to certify")
	case c.DaysValid < 1 && c.NotAfter.at.IsZero():
		return errors.New("days_valid must be at least 1")
	case !c.NotAfter.at.IsZero() && !c.NotAfter.at.After(c.NotBefore.at):
		return errors.New("not_after must be later than not_before")
	case c.Encoding == DER && len(c.AppendCerts) > 0:
		return errors.New("append_certs needs the encoding pem")
	}
	return c.check()
}

// Draft is a certificate that has yet to be signed.
type Draft struct {
	args     certificateSpec
	template x509.Certificate
	issuer   []byte
	subject  crypto.PublicKey
	signer   crypto.Signer
	chain    []*x509.Certificate
}

// Draft reads the keys and certificates that the arguments name.
func (c certificateSpec) Draft() (d *Draft, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	d = &Draft{args: c}
	if d.signer, err = loadKey("signing_private_key", c.SigningKey, c.SigningPassphrase); err != nil {
		return nil, err
	}
	request := new(x509.CertificateRequest)
	if c.CSR != "" {
		if request, err = load("csr", c.CSR, parseRequest); err != nil {
			return nil, err
		}
	}
	if d.subject, err = c.subjectKey(request, d.signer); err != nil {
		return nil, err
	}
	if d.template.RawSubject, _ = c.name(); c.CSR != "" && nameText(d.template.RawSubject) == "" {
		d.template.RawSubject = request.RawSubject
	}
	ca, err := d.findIssuer()
	if err != nil {
		return nil, err
	}
	extensions, err := c.encode(parties{subject: d.subject, issuer: d.signer.Public(), ca: ca})
	if err != nil {
		return nil, err
	}
	for _, asked := range request.Extensions {
		if mayBeAskedFor(asked.Id) && indexOfExtension(extensions, asked.Id) < 0 {
			extensions = append(extensions, asked)
		}
	}
	for _, appended := range c.AppendCerts {
		certificates, err := load("append_certs", appended, parseCertificates)
		if err != nil {
			return nil, err
		}
		d.chain = append(d.chain, certificates...)
	}
	now := time.Now().UTC()
	d.template.ExtraExtensions, d.template.SerialNumber = extensions, c.SerialNumber.number
	d.template.NotBefore, d.template.NotAfter = cmp.Or(c.NotBefore.at, now), cmp.Or(c.NotAfter.at, now.AddDate(0, 0, c.DaysValid))
	d.template.SignatureAlgorithm = c.algorithm(kindOf(d.signer.Public()).Algo)
	return d, nil
}

// mayBeAskedFor reports whether an extension goes from a request into its certificate.
func mayBeAskedFor(id asn1.ObjectIdentifier) bool {
	return slices.ContainsFunc(Extensions{}.kinds(), func(kind extensionKind) bool { return kind.id == id.String() && !describesIssuer(kind.name) })
}

func describesIssuer(extension string) bool {
	return slices.Contains([]string{"authorityKeyIdentifier", "issuerAltName", "authorityInfoAccess", "cRLDistributionPoints"}, extension)
}

func (c certificateSpec) subjectKey(request *x509.CertificateRequest, signer crypto.Signer) (crypto.PublicKey, error) {
	switch {
	case c.PrivateKey != "":
		key, err := loadKey("private_key", c.PrivateKey, c.Passphrase)
		if err != nil {
			return nil, err
		}
		return key.Public(), nil
	case c.PublicKey != "":
		return load("public_key", c.PublicKey, func(content []byte) (crypto.PublicKey, error) { return parsePublicKey(content, c.Passphrase) })
	case c.CSR != "":
		return request.PublicKey, nil
	}
	return signer.Public(), nil
}

// findIssuer returns the CA's certificate, or nil for a self-signed one.
func (d *Draft) findIssuer() (*x509.Certificate, error) {
	if d.args.SigningCert == "" {
		if d.issuer = d.template.RawSubject; !sameKey(d.subject, d.signer.Public()) {
			return nil, errors.New("the key to certify is not signing_private_key, so signing_cert is required")
		}
		return nil, nil
	}
	ca, err := loadIssuer(d.args.SigningCert, d.signer)
	if err == nil {
		d.issuer = ca.RawSubject
	}
	return ca, err
}

func loadIssuer(certificate material, key crypto.Signer) (*x509.Certificate, error) {
	certificates, err := load("signing_cert", certificate, parseCertificates)
	if err != nil {
		return nil, err
	}
	if !sameKey(certificates[0].PublicKey, key.Public()) {
		return nil, errors.New("signing_private_key is not the key of signing_cert")
	}
	return certificates[0], nil
}

// Differences returns why a certificate has to be issued again, in the words of Salt's x509_v2.
func (d *Draft) Differences(have *x509.Certificate, daysRemaining int) *data.Map {
	changes, want := new(data.Map), &d.template
	note := func(differs bool, key string, value any) {
		if differs {
			changes.Set(key, value)
		}
	}
	if fixed := d.args.NotAfter.at; fixed.IsZero() {
		note(have.NotAfter.Before(time.Now().AddDate(0, 0, daysRemaining)), "expiration", true)
	} else {
		note(!have.NotAfter.Equal(fixed), "not_after", fixed.Format(time.DateTime))
	}
	note(!d.args.NotBefore.at.IsZero() && !have.NotBefore.Equal(want.NotBefore), "not_before", want.NotBefore.Format(time.DateTime))
	note(want.SerialNumber != nil && want.SerialNumber.Cmp(have.SerialNumber) != 0, "serial_number", fmt.Sprintf("%X", want.SerialNumber))
	note(!sameKey(d.subject, have.PublicKey), "private_key", true)
	signer := x509.Certificate{PublicKey: d.signer.Public()}
	if signer.CheckSignature(have.SignatureAlgorithm, have.RawTBSCertificate, have.Signature) != nil {
		changes.Set("signing_private_key", true)
	} else {
		note(have.SignatureAlgorithm != want.SignatureAlgorithm, "digest", d.args.Digest)
	}
	note(!d.args.sameName(have.RawSubject, want.RawSubject), "subject_name", nameText(want.RawSubject))
	if d.args.SigningCert == "" {
		note(!d.args.sameName(have.RawIssuer, d.issuer), "issuer_name", nameText(d.issuer))
	} else {
		note(nameText(have.RawIssuer) != nameText(d.issuer), "issuer_name", nameText(d.issuer))
	}
	extensions := extensionChanges(have.Extensions, want.ExtraExtensions)
	note(extensions != nil, "extensions", extensions)
	return changes
}

// SameChain reports whether these are the certificates to append.
func (d *Draft) SameChain(have []*x509.Certificate) bool {
	return slices.EqualFunc(have, d.chain, (*x509.Certificate).Equal)
}

// Sign returns the content of a file with a new certificate.
func (d *Draft) Sign() ([]byte, error) {
	// A bare issuer keeps the library from adding extensions that were not asked for.
	der, err := x509.CreateCertificate(rand.Reader, &d.template, &x509.Certificate{RawSubject: d.issuer}, d.subject, d.signer)
	if err != nil {
		return nil, err
	}
	// What could not be read back would be issued again on every run.
	signed, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return d.File(signed), nil
}

// File returns the content of a file with this certificate, and those to append.
func (d *Draft) File(certificate *x509.Certificate) (content []byte) {
	for _, c := range append([]*x509.Certificate{certificate}, d.chain...) {
		content = append(content, d.args.Encoding.Encode("CERTIFICATE", c.Raw)...)
	}
	return content
}
