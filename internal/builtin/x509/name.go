package x509

import (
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

// subject is the arguments that name whom a certificate is for.
type subject struct {
	Whole        data.Value `arg:"subject,keyword"`                                        // The whole name, as RFC 4514 text, a list of such parts or a map; it beats C, O, CN and the rest.
	Country      string     `arg:"C|countryName,keyword"`                                  // The country's two letters.
	State        string     `arg:"ST|stateOrProvinceName|SP,keyword"`                      // The state or province.
	Locality     string     `arg:"L|localityName,keyword"`                                 // The town.
	Street       string     `arg:"STREET,keyword"`                                         // The street.
	Organization string     `arg:"O|organizationName,keyword"`                             // The organization.
	Unit         string     `arg:"OU|organizationUnitName|organizationalUnitName,keyword"` // The unit of the organization.
	CommonName   string     `arg:"CN|commonName,keyword"`                                  // The common name.
	Mail         string     `arg:"MAIL|Email|emailAddress,keyword"`                        // The mail address.
	Surname      string     `arg:"SN|surname,keyword"`                                     // The surname.
	GivenName    string     `arg:"GN|givenName,keyword"`                                   // The given name.
	UserID       string     `arg:"UID,keyword"`                                            // The user id.
	Serial       string     `arg:"SERIALNUMBER|serialNumber,keyword"`                      // The subject's serial number, which is not the certificate's.
}

type attribute struct {
	name, id string
	tag      int // of the ASN.1 string type; 0 for UTF-8
}

// attributes begins with those of subject, in its order, which is Salt's.
var attributes = []attribute{
	{"C", "2.5.4.6", asn1.TagPrintableString}, {"ST", "2.5.4.8", 0}, {"L", "2.5.4.7", 0}, {"STREET", "2.5.4.9", 0},
	{"O", "2.5.4.10", 0}, {"OU", "2.5.4.11", 0}, {"CN", "2.5.4.3", 0}, {"MAIL", "1.2.840.113549.1.9.1", asn1.TagIA5String},
	{"SN", "2.5.4.4", 0}, {"GN", "2.5.4.42", 0}, {"UID", "0.9.2342.19200300.100.1.1", 0}, {"SERIALNUMBER", "2.5.4.5", asn1.TagPrintableString},
	{"DC", "0.9.2342.19200300.100.1.25", asn1.TagIA5String},
}

// oid reads a dotted number, or returns nil.
func oid(text string) (id asn1.ObjectIdentifier) {
	for part := range strings.SplitSeq(text, ".") {
		number, err := strconv.ParseUint(part, 10, 31)
		if err != nil {
			return nil
		}
		id = append(id, int(number))
	}
	if _, err := asn1.Marshal(id); err != nil {
		return nil
	}
	return id
}

func newAttribute(name, value string) (pkix.AttributeTypeAndValue, error) {
	kind := attribute{id: name}
	if i := slices.IndexFunc(attributes, func(a attribute) bool { return a.name == name || a.id == name }); i >= 0 {
		kind = attributes[i]
	}
	encoded := asn1.RawValue{Tag: kind.tag, Bytes: []byte(value)}
	if kind.tag == 0 {
		encoded.Tag = asn1.TagUTF8String
	}
	var err error
	if der, _ := asn1.Marshal(encoded); oid(kind.id) == nil {
		err = fmt.Errorf("%q is not a part of a distinguished name", name)
	} else if _, unfit := asn1.Unmarshal(der, new(string)); unfit != nil || value == "" || kind.name == "C" && len(value) != 2 {
		err = fmt.Errorf("%q is not a valid %s", value, name)
	}
	return pkix.AttributeTypeAndValue{Type: oid(kind.id), Value: encoded}, err
}

// name returns the distinguished name as DER.
func (s subject) name() ([]byte, error) {
	if data.Truth(s.Whole) {
		return encodeName(s.Whole)
	}
	parts := new(data.Map)
	for i, value := range []string{
		s.Country, s.State, s.Locality, s.Street, s.Organization, s.Unit, s.CommonName, s.Mail, s.Surname, s.GivenName, s.UserID, s.Serial,
	} {
		if value != "" {
			parts.Set(attributes[i].name, value)
		}
	}
	return encodeName(parts)
}

func encodeName(v data.Value) ([]byte, error) {
	var parts []string
	if byName, ok := v.(*data.Map); ok {
		escape := strings.NewReplacer(`\`, `\\`, "+", `\+`)
		for _, a := range attributes {
			if byName.Has(a.name) {
				parts = append(parts, a.name+"="+escape.Replace(byName.Text(a.name)))
			}
		}
		if len(parts) != byName.Len() {
			return nil, errors.New("a name takes only C, ST, L, STREET, O, OU, CN, MAIL, SN, GN, UID, SERIALNUMBER and DC")
		}
	} else if items, ok := data.Items(v); ok {
		for _, item := range items {
			parts = append(parts, data.Str(item))
		}
	} else {
		parts = splitUnescaped(data.Str(v), ',')
		slices.Reverse(parts) // RFC 4514 writes the last first
	}
	sequence := pkix.RDNSequence{}
	for _, part := range parts {
		var set pkix.RelativeDistinguishedNameSET
		for _, pair := range splitUnescaped(part, '+') {
			name, value, _ := strings.Cut(pair, "=")
			a, err := newAttribute(strings.TrimSpace(name), unescape(value))
			if err != nil {
				return nil, err
			}
			set = append(set, a)
		}
		sequence = append(sequence, set)
	}
	return asn1.Marshal(sequence)
}

func splitUnescaped(text string, separator byte) (parts []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			if b, err := hex.DecodeString(text[i:min(i+2, len(text))]); err == nil {
				plain, i = append(plain, b...), i+1
				continue
			}
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// nameText writes a name as RFC 4514 does, whatever string types it is encoded in.
func nameText(der []byte) string {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(der, &sequence); err != nil {
		return hex.EncodeToString(der)
	}
	escape := strings.NewReplacer(`\`, `\\`, "+", `\+`, ",", `\,`)
	var parts []string
	for _, set := range slices.Backward(sequence) {
		var pairs []string
		for _, pair := range set {
			name := pair.Type.String()
			if i := slices.IndexFunc(attributes, func(a attribute) bool { return a.id == name }); i >= 0 {
				name = attributes[i].name
			}
			pairs = append(pairs, name+"="+escape.Replace(fmt.Sprint(pair.Value)))
		}
		parts = append(parts, strings.Join(pairs, "+"))
	}
	return strings.Join(parts, ",")
}

// sameName ignores the order of parts given one by one, on which Salt's two modules differ.
func (s subject) sameName(a, b []byte) bool {
	first, second := splitUnescaped(nameText(a), ','), splitUnescaped(nameText(b), ',')
	if !data.Truth(s.Whole) {
		slices.Sort(first)
		slices.Sort(second)
	}
	return slices.Equal(first, second)
}
