package fetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
)

// tlsConfig trusts the authorities in ca_bundle, and without that those of the system.
func (c Client) tlsConfig(address *url.URL) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.Insecure}
	bundle := cmp.Or(c.CABundle, c.Opts.Text("ca_bundle"))
	if bundle == "" || c.Insecure || address.Scheme != "https" {
		return config, nil
	}
	certificates, err := os.ReadFile(bundle)
	if err != nil {
		// Not wrapped, or a caller would take it for a source that does not exist.
		return nil, errors.New("cannot read the ca_bundle: " + err.Error())
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("the ca_bundle %s holds no certificate in PEM form", bundle)
	}
	return config, nil
}

func hasAltNames(certificate *x509.Certificate) bool {
	return len(certificate.DNSNames)+len(certificate.IPAddresses) > 0
}

// lacksAltNames reports whether a certificate was refused for naming its host only as the common name.
func lacksAltNames(err error) bool {
	refusal, ok := errors.AsType[x509.HostnameError](err)
	return ok && !hasAltNames(refusal.Certificate)
}

// byCommonName checks such a certificate as OpenSSL does, and so Salt and curl. Private authorities still issue them.
func byCommonName(strict *tls.Config, host string) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(conn tls.ConnectionState) error {
		leaf, intermediates := *conn.PeerCertificates[0], x509.NewCertPool()
		for _, certificate := range conn.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		chains, err := leaf.Verify(x509.VerifyOptions{Roots: strict.RootCAs, Intermediates: intermediates})
		if err != nil {
			return err
		}
		// Go holds only the alternative names to an authority's name constraints.
		if hasAltNames(&leaf) || slices.ContainsFunc(slices.Concat(chains...), constrainsNames) {
			return leaf.VerifyHostname(host)
		}
		named := x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}, IPAddresses: []net.IP{net.ParseIP(leaf.Subject.CommonName)}}
		if named.VerifyHostname(host) != nil {
			return fmt.Errorf("the certificate is for %q, not %s", leaf.Subject.CommonName, host)
		}
		return nil
	}}
}

func constrainsNames(c *x509.Certificate) bool {
	return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains)+len(c.PermittedIPRanges)+len(c.ExcludedIPRanges) > 0
}
