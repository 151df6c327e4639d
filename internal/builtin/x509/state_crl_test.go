package x509

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newCA makes ca.key and ca.crt.
func newCA(t *testing.T, algo string) *statetest.Host {
	h := statetest.New(t)
	h.Apply("x509.private_key_managed", "name", h.Path("ca.key"), "algo", algo)
	h.Apply("x509.certificate_managed", "name", h.Path("ca.crt"), "signing_private_key", h.Path("ca.key"), "CN", "CA",
		"basicConstraints", "critical, CA:true", "keyUsage", "cRLSign, keyCertSign")
	return h
}

func TestRevocationList(t *testing.T) {
	m, l := data.NewMap, data.NewList
	for _, algo := range []string{"rsa", "ec", "ed25519"} {
		h := newCA(t, algo)
		list := func(args ...any) declaration {
			return declare("x509.crl_managed", h.Path("crl"), append([]any{
				"signing_private_key", h.Path("ca.key"), "signing_cert", h.Path("ca.crt"),
				"extensions", m("cRLNumber", "auto", "authorityKeyIdentifier", "keyid", "issuingDistributionPoint", m("fullname", "URI:http://ca.example/crl", "onlyuser", true)),
			}, args...)...)
		}
		show := "crl -noout -text -verify -CAfile " + h.Path("ca.crt") + " -in " + h.Path("crl")
		expect(t, converge(t, list()), "created")
		openssl(t, show, "verify OK", "No Revoked Certificates", "Only User Certificates", "URI:http://ca.example/crl")

		dated := m("serial_number", "01:33:7A", "revocation_date", "2024-02-03 04:05:06", "extensions", m("CRLReason", "aACompromise", "invalidityDate", "2024-01-02 03:04:05"))
		old := m("label", l(m("certificate", h.Path("ca.crt")), m("reason", "keyCompromise")))
		expired := m("serial_number", 9, "not_after", "2020-01-01 00:00:00")
		expect(t, converge(t, list("revoked", l(dated, old))), "revocations")
		expect(t, converge(t, list("revoked", l(dated, old, expired))), "")
		expect(t, converge(t, list("revoked", l(dated, old), "encoding", "der")), "encoding")
		openssl(t, show+" -inform der", "verify OK", "Serial Number: 01337A", "Key Compromise", "AA Compromise", "Jan  2 03:04:05 2024", "CRL Number: \n                2\n")

		// The date of a revocation outlives a new signature.
		got := run(t, false, list("revoked", l(m("serial_number", "01337A"), expired), "include_expired", true))[0].Changes.Map("revocations")
		if !strings.HasPrefix(data.Repr(got), "{'added': ['09'], 'changed': ['01:33:7A'], 'removed': ['") {
			t.Errorf("got %s", got)
		}
		openssl(t, show, "Revocation Date: Feb  3 04:05:06 2024", "CRL Number: \n                3\n")
		expect(t, converge(t, list("days_valid", 400, "days_remaining", 200)), "expiration revocations")
		h.Fails("its certificate or serial_number", "x509.crl_managed", "name", h.Path("crl"), "signing_private_key", "/k", "signing_cert", "/c", "revoked", l(m("reason", "superseded")))
	}
}

func TestSigningPolicy(t *testing.T) {
	m, l := data.NewMap, data.NewList
	h := newCA(t, "ec")
	h.Apply("x509.private_key_managed", "name", h.Path("key"), "algo", "ec")
	ca := m("signing_private_key", h.Path("ca.key"), "signing_cert", h.Path("ca.crt"), "minions", "*")
	h.Env.Opts.Set(policiesKey, m("www", l(ca, m("O", "Config")), "joined", l(ca, m("subject", m("O", "Ruled"))), "slip", m("keyUsgae", "x")))
	subject := func(policy string, args ...any) string {
		h.Converge("x509.certificate_managed", append([]any{"name", h.Path("crt"), "private_key", h.Path("key"), "signing_policy", policy}, args...)...)
		openssl(t, "verify -CAfile "+h.Path("ca.crt")+" "+h.Path("crt"), "OK")
		return nameText(testkit.Must(parseCertificates([]byte(h.Read("crt"))))[0].RawSubject)
	}
	got := []string{subject("www", "CN", "a", "O", "Own"), subject("www", "subject", "CN=b"), subject("joined", "subject", m("CN", "c", "O", "Own"))}
	h.Env.Pillar.Set(policiesKey, m("www", l(ca, m("O", "Pillar"))))
	expect(t, append(got, subject("www")), "CN=a,O=Config", "O=Config", "CN=c,O=Ruled", "O=Pillar")
	h.Fails(`"joined"`, "x509.certificate_managed", "name", h.Path("crt"), "signing_private_key", h.Path("key"), "signing_policy", "joinde")
	h.Fails("keyUsgae", "x509.certificate_managed", "name", h.Path("crt"), "signing_policy", "slip")
}

func TestPolicyExtensions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	h := newCA(t, "ec")
	h.Converge("x509.certificate_managed", "name", h.Path("crt"), "signing_private_key", h.Path("ca.key"), "CN", "a",
		"certificatePolicies", m("1.2.3", l("https://ca.example/cps", m("organization", "Org", "noticeNumbers", l(1, 2), "text", "Mind"))),
		"policyConstraints", "requireExplicitPolicy:0", "inhibitAnyPolicy", 0, "noCheck", true, "tlsfeature", "status_request")
	openssl(t, "x509 -noout -text -in "+h.Path("crt"), "Policy: 1.2.3", "CPS: https://ca.example/cps", "Numbers: 1, 2", "Explicit Text: Mind",
		"Require Explicit Policy:0", "Inhibit Any Policy", "OCSP No Check", "status_request")
}
