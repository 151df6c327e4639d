package x509

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("x509.crl_managed", RevocationList{File: defaultFile, DaysValid: 100, DaysRemaining: 30, Digest: "sha256", Encoding: pemEncoding}, state.Undoable)
}

// RevocationList keeps a CA's list of revoked certificates, and signs it again when it differs or is about to expire.
type RevocationList struct {
	File
	SigningKey        material       `arg:"signing_private_key,required"`   // The CA's private key: a path, or PEM.
	SigningPassphrase string         `arg:"signing_private_key_passphrase"` // The passphrase of that key.
	SigningCert       material       `arg:"signing_cert,required"`          // The CA's certificate.
	Revoked           []revocation   `arg:"revoked"`                        // Maps with a certificate or a serial_number, and any of not_after, revocation_date, reason and extensions.
	IncludeExpired    bool           `arg:"include_expired"`                // Also list the certificates that have expired.
	DaysValid         int            `arg:"days_valid"`                     // For how many days a new list is valid.
	DaysRemaining     int            `arg:"days_remaining"`                 // Renew it when fewer days than this are left; with 0, never.
	Digest            string         `arg:"digest"`                         // The signature's hash: sha256, sha384 or sha512.
	Encoding          Encoding       `arg:"encoding"`                       // Either pem or der.
	Extensions        listExtensions `arg:"extensions"`                     // A map of extensions, such as authorityKeyIdentifier. A cRLNumber of auto counts up.

	_ struct{} `inert:"text"`
}

// Validate implements [state.Validator].
func (s RevocationList) Validate() error {
	_, err := s.Extensions.encode(parties{}, new(big.Int))
	if s.DaysValid < 1 {
		err = errors.Join(err, errors.New("days_valid must be at least 1"))
	}
	return errors.Join(s.checkFile(), signing{Digest: s.Digest}.check(), err)
}

func (s RevocationList) bornDue() bool { return s.DaysValid <= s.DaysRemaining }

// Warnings implements [state.Warner].
func (s RevocationList) Warnings() []string {
	if s.bornDue() {
		return []string{"days_valid is not above days_remaining, so the list is renewed on every run"}
	}
	return nil
}

// Plan implements [state.State].
func (s RevocationList) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	inputs := []material{s.SigningKey, s.SigningCert}
	for _, r := range s.Revoked {
		inputs = append(inputs, r.Certificate)
	}
	draft, err := s.draft()
	if err != nil {
		return unreadable(ctx, env, inputs, err)
	}
	content, exists, err := s.read()
	if err != nil {
		return nil, err
	}
	r := rewrite{what: "revocation list", changes: s.absence(exists), produce: draft.sign}
	if have, err := x509.ParseRevocationList(derOf(content, "X509 CRL")); err == nil {
		if r.changes, err = draft.succeed(have); err != nil {
			return nil, err
		}
		if r.always = s.bornDue() && r.changes.Len() == 1 && r.changes.Has("expiration"); r.changes.Len() == 0 {
			r.produce = func() ([]byte, error) { return s.Encoding.Encode("X509 CRL", have.Raw), nil }
		}
		if encodingOf(content) != s.Encoding {
			r.changes.Set("encoding", string(s.Encoding))
			r.always = false
		}
	}
	if r.changes.Len() == 0 && awaited(ctx, env, inputs, "encoding", "passphrase", "additional_certs") {
		return state.PendingIf(true, errAwaited)
	}
	return s.plan(ctx, env, r)
}

// listDraft is a revocation list that has yet to be signed.
type listDraft struct {
	args     RevocationList
	signer   crypto.Signer
	ca       *x509.Certificate
	entries  map[string]revokedEntry // by serialText
	previous *big.Int                // the number of the list that it follows
}

func (s RevocationList) draft() (d *listDraft, err error) {
	d = &listDraft{args: s, entries: map[string]revokedEntry{}, previous: new(big.Int)}
	if d.signer, err = loadKey("signing_private_key", s.SigningKey, s.SigningPassphrase); err != nil {
		return nil, err
	}
	if d.ca, err = loadIssuer(s.SigningCert, d.signer); err != nil {
		return nil, err
	}
	for _, r := range s.Revoked {
		entry, expired, err := r.entry()
		if err != nil {
			return nil, err
		}
		if !expired || s.IncludeExpired {
			d.entries[serialText(entry.Serial)] = entry
		}
	}
	return d, nil
}

func (d *listDraft) algorithm() x509.SignatureAlgorithm {
	return signing{Digest: d.args.Digest}.algorithm(kindOf(d.signer.Public()).Algo)
}

func (d *listDraft) extensions(number *big.Int) ([]pkix.Extension, error) {
	return d.args.Extensions.encode(parties{issuer: d.signer.Public(), ca: d.ca}, number)
}

// succeed takes over the number and the dates of revocation from the present list, and returns why that has to be signed again.
func (d *listDraft) succeed(have *x509.RevocationList) (*data.Map, error) {
	changes := new(data.Map)
	if d.args.DaysRemaining > 0 && have.NextUpdate.Before(time.Now().AddDate(0, 0, d.args.DaysRemaining)) {
		changes.Set("expiration", true)
	}
	if issuer := nameText(d.ca.RawSubject); nameText(have.RawIssuer) != issuer {
		changes.Set("issuer_name", issuer)
	}
	if d.ca.CheckSignature(have.SignatureAlgorithm, have.RawTBSRevocationList, have.Signature) != nil {
		changes.Set("public_key", true)
	} else if have.SignatureAlgorithm != d.algorithm() {
		changes.Set("digest", d.args.Digest)
	}
	added, changed, removed := maps.Clone(d.entries), []string{}, []string{}
	for _, old := range have.RevokedCertificateEntries {
		serial := serialText(old.SerialNumber)
		entry, wanted := d.entries[serial]
		if delete(added, serial); !wanted {
			removed = append(removed, serial)
			continue
		}
		entry.Date = cmp.Or(entry.Date, old.RevocationTime)
		if d.entries[serial] = entry; !entry.Date.Equal(old.RevocationTime) || extensionChanges(old.Extensions, entry.Extensions) != nil {
			changed = append(changed, serial)
		}
	}
	if len(added)+len(changed)+len(removed) > 0 {
		changes.Set("revocations", data.NewMap("added", slices.Sorted(maps.Keys(added)), "changed", changed, "removed", removed))
	}
	d.previous = cmp.Or(have.Number, d.previous)
	want, err := d.extensions(d.previous)
	if extensions := extensionChanges(have.Extensions, want); extensions != nil {
		changes.Set("extensions", extensions)
	}
	return changes, err
}

// sign returns the content of a file with a new list. The library's own way adds extensions that were not asked for.
func (d *listDraft) sign() ([]byte, error) {
	extensions, err := d.extensions(new(big.Int).Add(d.previous, big.NewInt(1)))
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	var entries []revokedEntry
	for _, entry := range d.entries {
		entry.Date = cmp.Or(entry.Date, now)
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b revokedEntry) int { return a.Serial.Cmp(b.Serial) })
	algorithm, hash := identify(d.algorithm())
	const version2 = 1
	body, err := asn1.Marshal(struct {
		Version    int
		Algorithm  pkix.AlgorithmIdentifier
		Issuer     asn1.RawValue
		Made, Due  time.Time
		Revoked    []revokedEntry   `asn1:"optional,omitempty"`
		Extensions []pkix.Extension `asn1:"optional,omitempty,explicit,tag:0"`
	}{version2, algorithm, asn1.RawValue{FullBytes: d.ca.RawSubject}, now, now.AddDate(0, 0, d.args.DaysValid), entries, extensions})
	if err != nil {
		return nil, err
	}
	signature, err := crypto.SignMessage(d.signer, rand.Reader, body, hash)
	if err != nil {
		return nil, err
	}
	der, err := asn1.Marshal([]any{asn1.RawValue{FullBytes: body}, algorithm, asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}})
	return d.args.Encoding.Encode("X509 CRL", der), err
}

// identify returns how a signature is named, and its hash.
func identify(algorithm x509.SignatureAlgorithm) (pkix.AlgorithmIdentifier, crypto.Hash) {
	hashes := []crypto.Hash{crypto.SHA256, crypto.SHA384, crypto.SHA512}
	if i := slices.Index([]x509.SignatureAlgorithm{x509.SHA256WithRSA, x509.SHA384WithRSA, x509.SHA512WithRSA}, algorithm); i >= 0 {
		return pkix.AlgorithmIdentifier{Algorithm: append(oid("1.2.840.113549.1.1"), 11+i), Parameters: asn1.NullRawValue}, hashes[i]
	}
	if i := slices.Index([]x509.SignatureAlgorithm{x509.ECDSAWithSHA256, x509.ECDSAWithSHA384, x509.ECDSAWithSHA512}, algorithm); i >= 0 {
		return pkix.AlgorithmIdentifier{Algorithm: append(oid("1.2.840.10045.4.3"), 2+i)}, hashes[i]
	}
	return pkix.AlgorithmIdentifier{Algorithm: oid("1.3.101.112")}, 0 // Ed25519 signs the message itself
}
