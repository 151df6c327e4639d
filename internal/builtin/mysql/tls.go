package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// tls is the argument "ssl_option": what an account's connections must have.
type tls struct {
	kind                    string // as in mysql.user: ANY, X509 or SPECIFIED
	subject, issuer, cipher string
}

// Decode implements [arg.Decoder].
func (t *tls) Decode(v data.Value) error {
	if !data.Truth(v) {
		return nil
	}
	var options arg.Pairs
	if err := options.Decode(v); err != nil {
		return err
	}
	for key, value := range options.All() {
		name := strings.ToUpper(data.Str(key))
		field := map[string]*string{"SUBJECT": &t.subject, "ISSUER": &t.issuer, "CIPHER": &t.cipher}[name]
		switch {
		case field == nil && name != "SSL" && name != "X509":
			return fmt.Errorf("takes SSL, X509, SUBJECT, ISSUER and CIPHER, not %s", name)
		case !data.Truth(value):
		case field != nil:
			t.kind, *field = "SPECIFIED", data.Str(value)
		case name == "X509" && t.kind != "SPECIFIED":
			t.kind = name
		case t.kind == "":
			t.kind = "ANY"
		}
	}
	return nil
}

// toRequire returns the statement, if one is needed, that makes the account of a grant connect in this way.
func (c Client) toRequire(ctx context.Context, g Grant, want tls) ([]string, error) {
	if want.kind == "" {
		return nil, nil
	}
	login, err := c.Login(ctx, g.account())
	if login == nil || want == (tls{login.row.cell("ssl_type"), login.row.cell("x509_subject"), login.row.cell("x509_issuer"), login.row.cell("ssl_cipher")}) {
		return nil, err
	}
	terms := map[string][]string{"ANY": {"SSL"}, "X509": {"X509"}}[want.kind]
	for _, term := range [][2]string{{"SUBJECT", want.subject}, {"ISSUER", want.issuer}, {"CIPHER", want.cipher}} {
		if term[1] != "" {
			terms = append(terms, term[0]+" "+literal(term[1]))
		}
	}
	return []string{"ALTER USER " + g.account().sql() + " REQUIRE " + strings.Join(terms, " AND ")}, nil
}
