package x509

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// revocation is an item of the argument "revoked".
type revocation struct {
	Certificate material  `arg:"certificate"`
	Serial      Serial    `arg:"serial_number"`
	NotAfter    moment    `arg:"not_after"`
	Date        moment    `arg:"revocation_date"`
	Reason      string    `arg:"reason"`
	Extensions  *data.Map `arg:"extensions"`

	extensions []pkix.Extension
}

// Decode implements [arg.Decoder].
func (r *revocation) Decode(v data.Value) (err error) {
	// Salt's older module puts the fields in a list under a label.
	if labelled, _ := v.(*data.Map); labelled.Len() == 1 {
		if list, ok := labelled.Get(labelled.Keys()[0]).(*data.List); ok {
			v = list
		}
	}
	var fields arg.Pairs
	if err := fields.Decode(v); err != nil {
		return err
	}
	if _, err = arg.Bind(r, arg.List{Keywords: fields.Map}); err == nil {
		r.extensions, err = r.encode()
	}
	if err == nil && r.Certificate == "" && r.Serial.number == nil {
		err = errors.New("give its certificate or serial_number")
	}
	if err != nil {
		return fmt.Errorf("is wrong: %w", err)
	}
	return nil
}

func (r *revocation) encode() ([]pkix.Extension, error) {
	var given struct {
		Reason  data.Value `arg:"CRLReason"`
		Invalid data.Value `arg:"invalidityDate"`

		_ struct{} `unsupported:"certificateIssuer"`
	}
	if _, err := arg.Bind(&given, arg.List{Keywords: r.Extensions}); err != nil {
		return nil, err
	}
	if r.Reason != "" {
		given.Reason = r.Reason
	}
	return encodeExtensions([]extensionKind{
		{"CRLReason", "2.5.29.21", given.Reason, reason},
		{"invalidityDate", "2.5.29.24", given.Invalid, invalidityDate},
	}, parties{})
}

func reason(terms []term, _ parties) (any, error) {
	// By their numbers in RFC 5280, which has no 7.
	names := strings.Split("unspecified keyCompromise cACompromise affiliationChanged superseded cessationOfOperation certificateHold  removeFromCRL privilegeWithdrawn aACompromise", " ")
	if len(terms) == 1 {
		if code := slices.IndexFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, terms[0].key) }); code >= 0 {
			return asn1.Enumerated(code), nil
		}
	}
	return nil, fmt.Errorf("it takes one of %s", strings.Join(slices.Delete(names, 7, 8), ", "))
}

func invalidityDate(terms []term, _ parties) (any, error) {
	if len(terms) != 1 {
		return nil, errors.New("it takes one time")
	}
	var since moment
	if err := since.Decode(terms[0].key + ":" + terms[0].text()); err != nil { // a term is cut at its first colon
		return nil, err
	}
	der, err := asn1.MarshalWithParams(since.at, "generalized")
	return asn1.RawValue{FullBytes: der}, err
}

// revokedEntry is a revocation as a list holds it.
type revokedEntry struct {
	Serial     *big.Int
	Date       time.Time        // zero until it is signed, unless it was given
	Extensions []pkix.Extension `asn1:"optional,omitempty"`
}

// entry reads the certificate, if one is named, and reports whether it has expired.
func (r revocation) entry() (e revokedEntry, expired bool, err error) {
	if r.Certificate != "" {
		certificates, err := load("revoked", r.Certificate, parseCertificates)
		if err != nil {
			return e, false, err
		}
		r.Serial.number, r.NotAfter.at = certificates[0].SerialNumber, certificates[0].NotAfter
	}
	return revokedEntry{r.Serial.number, r.Date.at, r.extensions}, !r.NotAfter.at.IsZero() && r.NotAfter.at.Before(time.Now()), nil
}

// serialText is a serial number as Salt reports it, such as 01:33:7A.
func serialText(serial *big.Int) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", serial.Bytes()), " ", ":")
}

// listExtensions is the argument "extensions" of a revocation list.
type listExtensions struct {
	AuthorityKeyID data.Value `arg:"authorityKeyIdentifier"`
	AuthorityInfo  data.Value `arg:"authorityInfoAccess"`
	IssuerAltName  data.Value `arg:"issuerAltName"`
	Point          data.Value `arg:"issuingDistributionPoint"`
	Number         data.Value `arg:"cRLNumber"`
	Delta          data.Value `arg:"deltaCRLIndicator"`
	Freshest       data.Value `arg:"freshestCRL"`
}

// Decode implements [arg.Decoder].
func (e *listExtensions) Decode(v data.Value) error {
	var given arg.Pairs
	if err := given.Decode(v); err != nil {
		return err
	}
	if _, err := arg.Bind(e, arg.List{Keywords: given.Map}); err != nil {
		return fmt.Errorf("has a bad key: %w", err)
	}
	return nil
}

// encode gives a list whose cRLNumber is "auto" this number.
func (e listExtensions) encode(p parties, auto *big.Int) ([]pkix.Extension, error) {
	kinds := e.kinds()
	if e.Number == "auto" {
		kinds[0].encode = func([]term, parties) (any, error) { return auto, nil }
	}
	return encodeExtensions(kinds, p)
}

func (e listExtensions) kinds() []extensionKind {
	return slices.Concat([]extensionKind{
		{"cRLNumber", "2.5.29.20", e.Number, oneNumber},
		{"deltaCRLIndicator", "2.5.29.27", e.Delta, oneNumber},
		{"issuingDistributionPoint", "2.5.29.28", e.Point, issuingPoint},
		{"freshestCRL", "2.5.29.46", e.Freshest, distributionPoints},
	}, Extensions{AuthorityKeyID: e.AuthorityKeyID, AuthorityInfo: e.AuthorityInfo, IssuerAltName: e.IssuerAltName}.kinds())
}

func issuingPoint(terms []term, _ parties) (any, error) {
	var value struct {
		Name     asn1.RawValue `asn1:"optional"`
		Users    bool          `asn1:"optional,tag:1"`
		CAs      bool          `asn1:"optional,tag:2"`
		Indirect bool          `asn1:"optional,tag:4"`
		AAs      bool          `asn1:"optional,tag:5"`
	}
	for _, t := range terms {
		flag := map[string]*bool{"onlyuser": &value.Users, "onlyCA": &value.CAs, "indirectCRL": &value.Indirect, "onlyAA": &value.AAs}[t.key]
		if set, isBool := t.value.(bool); flag != nil && isBool {
			*flag = set
			continue
		}
		if t.key != "fullname" {
			return nil, fmt.Errorf("xssh supports fullname, and true or false for onlyuser, onlyCA, onlyAA and indirectCRL, but not this %s", t.key)
		}
		given, _ := termsOf(t.value)
		names, err := each(given, generalName)
		if err != nil {
			return nil, err
		}
		value.Name = wrapped(0, wrapped(0, names...))
	}
	return value, nil
}
