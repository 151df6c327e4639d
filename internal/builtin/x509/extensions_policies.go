package x509

import (
	"encoding/asn1"
	"errors"
	"fmt"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

func certificatePolicies(terms []term, _ parties) (any, error) {
	type policy struct {
		ID         asn1.ObjectIdentifier
		Qualifiers []qualifier `asn1:"optional,omitempty"`
	}
	return each(terms, func(t term) (p policy, err error) {
		var given []data.Value
		p.ID, err = namedOID(t.key, map[string]string{"anyPolicy": "2.5.29.32.0"})
		err = errors.Join(err, arg.Decode(&given, t.value))
		for _, v := range given {
			q, badQualifier := qualifierOf(v)
			p.Qualifiers, err = append(p.Qualifiers, q), errors.Join(err, badQualifier)
		}
		return p, err
	})
}

type qualifier struct {
	Kind  asn1.ObjectIdentifier
	Value any
}

// qualifierOf reads the URL of a practice statement, or the map of a notice.
func qualifierOf(v data.Value) (qualifier, error) {
	const kinds = "1.3.6.1.5.5.7.2."
	fields, isNotice := v.(*data.Map)
	if !isNotice {
		return qualifier{oid(kinds + "1"), asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(data.Str(v))}}, nil
	}
	var given struct {
		Organization string `arg:"organization"`
		Numbers      []int  `arg:"noticeNumbers"`
		Text         string `arg:"text"`
	}
	_, err := arg.Bind(&given, arg.List{Keywords: fields})
	var notice struct {
		Reference struct {
			Organization string `asn1:"utf8"`
			Numbers      []int
		} `asn1:"optional"`
		Text string `asn1:"optional,utf8"`
	}
	notice.Reference.Organization, notice.Reference.Numbers, notice.Text = given.Organization, given.Numbers, given.Text
	return qualifier{oid(kinds + "2"), notice}, err
}

func count(text string) (int, error) {
	if number, err := strconv.Atoi(text); err == nil && number >= 0 {
		return number, nil
	}
	return 0, fmt.Errorf("%q is not a whole number from 0 up", text)
}

func policyConstraints(terms []term, _ parties) (_ any, err error) {
	value := struct {
		Require int `asn1:"optional,tag:0,default:-1"`
		Inhibit int `asn1:"optional,tag:1,default:-1"`
	}{-1, -1}
	for _, t := range terms {
		field := map[string]*int{"requireExplicitPolicy": &value.Require, "inhibitPolicyMapping": &value.Inhibit}[t.key]
		if field == nil {
			return nil, fmt.Errorf("it takes requireExplicitPolicy and inhibitPolicyMapping, not %q", t.key)
		}
		if *field, err = count(t.text()); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// oneNumber is an extension that holds a number, given bare or under the key "value".
func oneNumber(terms []term, _ parties) (any, error) {
	switch {
	case len(terms) != 1:
		return nil, errors.New("it takes one number")
	case terms[0].key == "value":
		return count(terms[0].text())
	}
	return count(terms[0].key)
}

func noCheck([]term, parties) (any, error) { return asn1.NullRawValue, nil }

func tlsFeatures(terms []term, _ parties) (any, error) {
	return each(terms, func(t term) (int, error) {
		if feature, ok := map[string]int{"status_request": 5, "status_request_v2": 17}[t.key]; ok {
			return feature, nil
		}
		return 0, fmt.Errorf("it takes status_request and status_request_v2, not %q", t.key)
	})
}
