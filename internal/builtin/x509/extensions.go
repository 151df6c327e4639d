package x509

import (
	"bytes"
	"crypto"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// Extensions is the arguments for X.509 extensions. Each is text as in OpenSSL's
// configuration, or a list or map of the same terms, among which may be "critical".
type Extensions struct {
	BasicConstraints data.Value `arg:"basicConstraints|X509v3 Basic Constraints,keyword"`                   // Whether it is a CA, as in "critical, CA:true, pathlen:0".
	KeyUsage         data.Value `arg:"keyUsage|X509v3 Key Usage,keyword"`                                   // What the key may do, as in "critical, cRLSign, keyCertSign".
	ExtendedKeyUsage data.Value `arg:"extendedKeyUsage|X509v3 Extended Key Usage,keyword"`                  // Its purposes, as in "serverAuth, clientAuth", or their OIDs.
	SubjectKeyID     data.Value `arg:"subjectKeyIdentifier|X509v3 Subject Key Identifier,keyword"`          // The word hash, or hex digits.
	AuthorityKeyID   data.Value `arg:"authorityKeyIdentifier|X509v3 Authority Key Identifier,keyword"`      // How to name the issuer's key, as in "keyid,issuer:always".
	IssuerAltName    data.Value `arg:"issuerAltName|issuserAltName|X509v3 Issuer Alternative Name,keyword"` // Other names of the issuer.
	AuthorityInfo    data.Value `arg:"authorityInfoAccess|Authority Information Access,keyword"`            // Where to ask about the issuer, as in "OCSP;URI:http://ocsp.example.com".
	SubjectAltName   data.Value `arg:"subjectAltName|X509v3 Subject Alternative Name,keyword"`              // Other names, as in "DNS:example.com, IP:192.0.2.1"; also email, URI, RID and dirName.
	CRLPoints        data.Value `arg:"crlDistributionPoints|X509v3 CRL Distribution Points,keyword"`        // Where revocations are listed, as in "URI:http://example.com/ca.crl".
	NameConstraints  data.Value `arg:"nameConstraints|X509v3 Name Constraints,keyword"`                     // The names that a CA may sign, as in "critical, permitted;DNS:example.com".
	Policies         data.Value `arg:"certificatePolicies|X509v3 Certificate Policies,keyword"`             // The OIDs of policies, or a map from each to its URLs and notices.
	PolicyLimits     data.Value `arg:"policyConstraints|X509v3 Policy Constraints,keyword"`                 // As in "requireExplicitPolicy:3, inhibitPolicyMapping:1".
	InhibitAny       data.Value `arg:"inhibitAnyPolicy|X509v3 Inhibit Any Policy,keyword"`                  // After how many further certificates anyPolicy no longer counts.
	NoCheck          data.Value `arg:"noCheck|OCSP No Check,keyword"`                                       // Whether this OCSP responder's own certificate goes unchecked.
	TLSFeature       data.Value `arg:"tlsfeature|TLS Feature,keyword"`                                      // What the server must offer, as in "status_request".

	_ struct{} `unsupported:"issuingDistributionPoint nsComment nsCertType freshestCRL"`
}

// parties is what extensions may refer to. All of it is nil when they are only checked.
type parties struct {
	subject, issuer crypto.PublicKey
	ca              *x509.Certificate // nil if self-signed
}

type extensionKind struct {
	name, id string
	value    data.Value
	encode   func(terms []term, p parties) (any, error)
}

func (e Extensions) kinds() []extensionKind {
	return []extensionKind{
		{"basicConstraints", "2.5.29.19", e.BasicConstraints, basicConstraints},
		{"keyUsage", "2.5.29.15", e.KeyUsage, keyUsage},
		{"extendedKeyUsage", "2.5.29.37", e.ExtendedKeyUsage, extendedKeyUsage},
		{"subjectKeyIdentifier", "2.5.29.14", e.SubjectKeyID, subjectKeyID},
		{"authorityKeyIdentifier", "2.5.29.35", e.AuthorityKeyID, authorityKeyID},
		{"issuerAltName", "2.5.29.18", e.IssuerAltName, generalNames},
		{"authorityInfoAccess", "1.3.6.1.5.5.7.1.1", e.AuthorityInfo, authorityInfo},
		{"subjectAltName", "2.5.29.17", e.SubjectAltName, generalNames},
		{"cRLDistributionPoints", "2.5.29.31", e.CRLPoints, distributionPoints},
		{"nameConstraints", "2.5.29.30", e.NameConstraints, nameConstraints},
		{"certificatePolicies", "2.5.29.32", e.Policies, certificatePolicies},
		{"policyConstraints", "2.5.29.36", e.PolicyLimits, policyConstraints},
		{"inhibitAnyPolicy", "2.5.29.54", e.InhibitAny, oneNumber},
		{"OCSPNoCheck", "1.3.6.1.5.5.7.48.1.5", e.NoCheck, noCheck},
		{"TLSFeature", "1.3.6.1.5.5.7.1.24", e.TLSFeature, tlsFeatures},
	}
}

func (e Extensions) encode(p parties) ([]pkix.Extension, error) {
	return encodeExtensions(e.kinds(), p)
}

func encodeExtensions(kinds []extensionKind, p parties) (extensions []pkix.Extension, err error) {
	for _, kind := range kinds {
		if _, isNumber := kind.value.(int64); !isNumber && !data.Truth(kind.value) {
			continue
		}
		terms, critical := termsOf(kind.value)
		var der []byte
		value, err := kind.encode(terms, p)
		if len(terms) == 0 {
			err = errors.New("it is empty")
		} else if err == nil {
			der, err = asn1.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kind.name, err)
		}
		extensions = append(extensions, pkix.Extension{Id: oid(kind.id), Critical: critical, Value: der})
	}
	return extensions, nil
}

// extensionChanges returns the names of those added, changed and removed, or nil.
func extensionChanges(have, want []pkix.Extension) *data.Map {
	added, changed, removed := []string{}, []string{}, []string{}
	for _, w := range want {
		if i := indexOfExtension(have, w.Id); i < 0 {
			added = append(added, extensionName(w.Id))
		} else if have[i].Critical != w.Critical || !bytes.Equal(have[i].Value, w.Value) {
			changed = append(changed, extensionName(w.Id))
		}
	}
	for _, h := range have {
		if indexOfExtension(want, h.Id) < 0 {
			removed = append(removed, extensionName(h.Id))
		}
	}
	if len(added)+len(changed)+len(removed) == 0 {
		return nil
	}
	return data.NewMap("added", added, "changed", changed, "removed", removed)
}

func indexOfExtension(extensions []pkix.Extension, id asn1.ObjectIdentifier) int {
	return slices.IndexFunc(extensions, func(e pkix.Extension) bool { return e.Id.Equal(id) })
}

func extensionName(id asn1.ObjectIdentifier) string {
	for _, kind := range (listExtensions{}).kinds() { // they include those of a certificate
		if kind.id == id.String() {
			return kind.name
		}
	}
	return id.String()
}

// term is one "key:value" of an extension, or a bare word.
type term struct {
	key   string
	value data.Value
}

func (t term) text() string {
	if t.value == nil {
		return ""
	}
	return data.Str(t.value)
}

func termOf(text string) term {
	if key, value, ok := strings.Cut(text, ":"); ok {
		return term{strings.TrimSpace(key), strings.TrimSpace(value)}
	}
	return term{key: strings.TrimSpace(text)}
}

// termsOf brings the three notations to one.
func termsOf(v data.Value) (terms []term, critical bool) {
	items, isList := data.Items(v)
	if text, ok := v.(string); ok {
		// Salt also takes "critical CA:true", with no comma.
		for part := range strings.SplitSeq(strings.Replace(text, "critical ", "critical,", 1), ",") {
			items = append(items, part)
		}
	} else if !isList {
		items = []data.Value{v}
	}
	for _, item := range items {
		pairs, ok := item.(*data.Map)
		if !ok {
			terms = append(terms, termOf(data.Str(item)))
		}
		for key, value := range pairs.All() {
			terms = append(terms, term{data.Str(key), value})
		}
	}
	terms = slices.DeleteFunc(terms, func(t term) bool {
		critical = critical || t.key == "critical" && t.value != false
		return t.key == "critical" || t == term{}
	})
	return terms, critical
}

func basicConstraints(terms []term, p parties) (any, error) {
	value := struct {
		CA      bool `asn1:"optional"`
		PathLen int  `asn1:"optional,default:-1"`
	}{PathLen: -1}
	for _, t := range terms {
		key, text := strings.ToLower(t.key), strings.ToLower(t.text())
		switch length, err := strconv.Atoi(text); {
		case key == "ca" && (text == "true" || text == "false"):
			value.CA = text == "true"
		case key == "pathlen" && err == nil && length >= 0:
			value.PathLen = length
		case key != "pathlen" || text != "":
			return nil, errors.New("it takes CA:true or CA:false, and pathlen with a number")
		}
	}
	if value.CA && p.ca != nil && p.ca.BasicConstraintsValid && p.ca.MaxPathLen >= 0 {
		if value.PathLen < 0 {
			value.PathLen = p.ca.MaxPathLen - 1
		}
		if value.PathLen < 0 || value.PathLen >= p.ca.MaxPathLen {
			return nil, fmt.Errorf("the issuer's pathlen of %d does not allow this CA", p.ca.MaxPathLen)
		}
	}
	if !value.CA && value.PathLen >= 0 {
		return nil, errors.New("only a CA has a pathlen")
	}
	return value, nil
}

func keyUsage(terms []term, _ parties) (any, error) {
	names := strings.Fields("digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign encipherOnly decipherOnly")
	bits, length := make([]byte, 2), 0
	for _, t := range terms {
		for word := range strings.FieldsSeq(t.key) {
			i := slices.Index(names, word)
			if i < 0 {
				return nil, fmt.Errorf("%q is not one of %s", word, strings.Join(names, ", "))
			}
			bits[i/8] |= 0x80 >> (i % 8)
			length = max(length, i+1)
		}
	}
	return asn1.BitString{Bytes: bits[:(length+7)/8], BitLength: length}, nil
}

// namedOID returns the OID of a name in a table, or of a dotted number.
func namedOID(name string, table map[string]string) (asn1.ObjectIdentifier, error) {
	for _, id := range []asn1.ObjectIdentifier{oid(table[name]), oid(name)} {
		if id != nil {
			return id, nil
		}
	}
	return nil, fmt.Errorf("%q is neither a known name nor an OID", name)
}

func extendedKeyUsage(terms []term, _ parties) (any, error) {
	const purpose, microsoft = "1.3.6.1.5.5.7.3.", "1.3.6.1.4.1.311."
	table := map[string]string{
		"serverAuth": purpose + "1", "clientAuth": purpose + "2", "codeSigning": purpose + "3", "emailProtection": purpose + "4",
		"timeStamping": purpose + "8", "OCSPSigning": purpose + "9", "ipsecIKE": purpose + "17", "pkInitKDC": "1.3.6.1.5.2.3.5",
		"msSmartcardLogin": microsoft + "20.2.2", "msCodeInd": microsoft + "2.1.21", "msCodeCom": microsoft + "2.1.22",
		"msCTLSign": microsoft + "10.3.1", "msEFS": microsoft + "10.3.4",
	}
	var ids []asn1.ObjectIdentifier
	for _, t := range terms {
		id, err := namedOID(t.key, table)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// keyID is the SHA-1 of a key's bits, as in RFC 5280. It is nil for no key.
func keyID(key crypto.PublicKey) []byte {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	der, _ := x509.MarshalPKIXPublicKey(key)
	if _, err := asn1.Unmarshal(der, &info); err != nil {
		return nil
	}
	sum := sha1.Sum(info.Key.Bytes)
	return sum[:]
}

func subjectKeyID(terms []term, p parties) (any, error) {
	if len(terms) == 1 && terms[0].key == "hash" {
		return keyID(p.subject), nil
	} else if len(terms) == 1 {
		if id, err := hex.DecodeString(terms[0].key + strings.ReplaceAll(terms[0].text(), ":", "")); err == nil {
			return id, nil
		}
	}
	return nil, errors.New("it takes the word hash, or hex digits")
}

func authorityKeyID(terms []term, p parties) (any, error) {
	asked := map[string]string{}
	for _, t := range terms {
		if t.key != "keyid" && t.key != "issuer" {
			return nil, fmt.Errorf("it takes keyid and issuer, not %q", t.key)
		}
		asked[t.key] = t.text()
	}
	var fields []asn1.RawValue
	_, byKey := asked["keyid"]
	if byKey && p.ca != nil && len(p.ca.SubjectKeyId) > 0 {
		fields = append(fields, tagged(0, p.ca.SubjectKeyId))
	} else if byKey {
		fields = append(fields, tagged(0, keyID(p.issuer)))
	}
	// A self-signed certificate cannot name its issuer's serial number, which is its own and new each time.
	if p.ca != nil && (asked["issuer"] == "always" || !byKey) {
		serial, err := asn1.MarshalWithParams(p.ca.SerialNumber, "tag:2")
		return append(fields, wrapped(1, wrapped(tagDirectory, asn1.RawValue{FullBytes: p.ca.RawIssuer})), asn1.RawValue{FullBytes: serial}), err
	}
	if !byKey {
		fields = append(fields, tagged(0, keyID(p.issuer)))
	}
	return fields, nil
}

// NamesIssuerSerial reports whether the certificate holds the serial number of its issuer's.
func (e Extensions) NamesIssuerSerial() bool {
	terms, _ := termsOf(e.AuthorityKeyID)
	return slices.ContainsFunc(terms, func(t term) bool { return t.key == "issuer" && (t.text() == "always" || len(terms) == 1) })
}
