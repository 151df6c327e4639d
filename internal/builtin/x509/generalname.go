package x509

import (
	"encoding/asn1"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// The tags of a GeneralName in RFC 5280.
const (
	tagMail      = 1
	tagDNS       = 2
	tagDirectory = 4
	tagURI       = 6
	tagIP        = 7
	tagOID       = 8
)

func tagged(tag int, content []byte) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, Bytes: content}
}

func wrapped(tag int, items ...asn1.RawValue) asn1.RawValue {
	outer := asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, IsCompound: true}
	for _, item := range items {
		der, _ := asn1.Marshal(item) // a raw value always encodes
		outer.Bytes = append(outer.Bytes, der...)
	}
	return outer
}

func generalName(t term) (asn1.RawValue, error) {
	text := t.text()
	switch kind := strings.ToLower(t.key); kind {
	case "dns", "email", "uri":
		if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
			return asn1.RawValue{}, fmt.Errorf("%s:%q must be ASCII without spaces; write an international domain in its xn-- form", t.key, text)
		}
		if kind == "email" && text == "copy" {
			return asn1.RawValue{}, diag.Unsupportedf("xssh does not support email:copy")
		}
		return tagged(map[string]int{"dns": tagDNS, "email": tagMail, "uri": tagURI}[kind], []byte(text)), nil
	case "ip", "ip address":
		address, err := netip.ParseAddr(text)
		return tagged(tagIP, address.AsSlice()), err
	case "rid":
		der, err := asn1.MarshalWithParams(oid(text), fmt.Sprint("tag:", tagOID))
		return asn1.RawValue{FullBytes: der}, err
	case "dirname":
		der, err := encodeName(t.value)
		return wrapped(tagDirectory, asn1.RawValue{FullBytes: der}), err
	}
	return asn1.RawValue{}, diag.Unsupportedf("xssh supports names of the types DNS, IP, email, URI, RID and dirName, not %q", t.key)
}

// each encodes every term.
func each[T any](terms []term, encode func(term) (T, error)) (all []T, err error) {
	for _, t := range terms {
		one, err := encode(t)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

func generalNames(terms []term, _ parties) (any, error) { return each(terms, generalName) }

// scoped returns the scope and names of "scope;TYPE:name", or of a scope mapped to names.
func scoped(t term) (scope string, names []term) {
	if scope, kind, ok := strings.Cut(t.key, ";"); ok {
		return strings.TrimSpace(scope), []term{{strings.TrimSpace(kind), t.value}}
	}
	names, _ = termsOf(t.value)
	return t.key, names
}

func authorityInfo(terms []term, _ parties) (any, error) {
	type access struct {
		Method   asn1.ObjectIdentifier
		Location asn1.RawValue
	}
	const methods = "1.3.6.1.5.5.7.48."
	return each(terms, func(t term) (a access, err error) {
		method, names := scoped(t)
		a.Method, err = namedOID(method, map[string]string{"OCSP": methods + "1", "caIssuers": methods + "2", "caRepository": methods + "5"})
		if err == nil && len(names) != 1 {
			err = fmt.Errorf("%s takes one name", method)
		} else if err == nil {
			a.Location, err = generalName(names[0])
		}
		return a, err
	})
}

func distributionPoints(terms []term, _ parties) (any, error) {
	return each(terms, func(t term) ([]asn1.RawValue, error) {
		given := []term{t}
		if t.key == "fullname" {
			given, _ = termsOf(t.value)
		}
		names, err := each(given, generalName)
		return []asn1.RawValue{wrapped(0, wrapped(0, names...))}, err
	})
}

func nameConstraints(terms []term, _ parties) (any, error) {
	var value struct {
		Permitted [][]asn1.RawValue `asn1:"optional,tag:0"`
		Excluded  [][]asn1.RawValue `asn1:"optional,tag:1"`
	}
	for _, t := range terms {
		scope, names := scoped(t)
		subtrees, err := each(names, subtree)
		switch {
		case scope != "permitted" && scope != "excluded":
			return nil, fmt.Errorf("it takes permitted and excluded, not %s", data.Repr(scope))
		case err != nil:
			return nil, err
		case scope == "permitted":
			value.Permitted = append(value.Permitted, subtrees...)
		default:
			value.Excluded = append(value.Excluded, subtrees...)
		}
	}
	return value, nil
}

// subtree is a name in a constraint, where an IP is a network with a length or a mask.
func subtree(t term) ([]asn1.RawValue, error) {
	if !strings.EqualFold(t.key, "ip") {
		name, err := generalName(t)
		return []asn1.RawValue{name}, err
	}
	start, end, _ := strings.Cut(t.text(), "/")
	address, err := netip.ParseAddr(start)
	if mask, notMask := netip.ParseAddr(end); err == nil && notMask == nil && mask.BitLen() == address.BitLen() {
		return []asn1.RawValue{tagged(tagIP, append(address.AsSlice(), mask.AsSlice()...))}, nil
	}
	network, err := netip.ParsePrefix(t.text())
	return []asn1.RawValue{tagged(tagIP, append(network.Masked().Addr().AsSlice(), net.CIDRMask(network.Bits(), address.BitLen())...))}, err
}
