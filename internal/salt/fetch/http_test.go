package fetch

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// got returns the text of the first source that exists, or the error.
func got(t *testing.T, env *module.Env, urls ...string) string {
	var list List
	for _, url := range urls {
		list = append(list, Candidate{URL: url})
	}
	file, err := Find(t.Context(), env, list, Verify{SkipVerify: true}, "")
	var text string
	if err == nil {
		text, err = file.Text(t.Context())
	}
	if err != nil {
		return err.Error()
	}
	return text
}

func TestOnlyAWholeFileIsTaken(t *testing.T) {
	env := statetest.New(t).Env
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(testkit.Must(strconv.Atoi(r.URL.Path[1:])))
		fmt.Fprint(w, "from ", r.URL.Path)
	})
	for _, status := range []string{"/201", "/202", "/204", "/205", "/206"} {
		if text := got(t, env, url+status); !strings.HasSuffix(text, "which is not the whole file") {
			t.Errorf("%s gave %q", status, text)
		}
		if text := got(t, env, url+status, url+"/200"); text != "from /200" {
			t.Errorf("%s before another source gave %q", status, text)
		}
	}
}

func TestLoginInURL(t *testing.T) {
	env := statetest.New(t).Env
	var elsewhere string
	handler := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch r.URL.Path {
		case "/old":
			http.Redirect(w, r, "http://"+r.Host+"/new", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/strict":
			if password != "p@w" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}
		fmt.Fprintf(w, "[%s]", password)
	}
	url := serve(t, handler)
	elsewhere = serve(t, handler)
	for _, c := range []struct{ password, path, want string }{
		{"a^b", "/", "[a^b]"},
		{"50%off", "/", "[50%off]"},
		{"a@b:c d", "/", "[a@b:c d]"},
		{"p%40w", "/", "[p%40w]"},
		{"p%40w", "/strict", "[p@w]"},
		{"wrong", "/strict", "cannot download http://<redacted>@" + url[7:] + "/strict: the server answered 401 Unauthorized"},
		{"plain", "/old", "[plain]"},
		{"plain", "/away", "[]"},
		{"se/cret", "/", "cannot download http://<redacted>@" + url[7:] + "/: it is not a valid URL: in a password, write / as %2F, ? as %3F and # as %23"},
	} {
		if text := got(t, env, strings.Replace(url, "//", "//me:"+c.password+"@", 1)+c.path); text != c.want {
			t.Errorf("%s at %s gave %q, want %q", c.password, c.path, text, c.want)
		}
	}
	if name := BaseName("http://me:50%off@web.test/a.tgz?x=1"); name != "a.tgz" {
		t.Errorf("the base name is %q", name)
	}
}

// issue makes a certificate, which without an issuer signs itself.
func issue(template *x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	template.NotAfter, template.BasicConstraintsValid = time.Now().Add(time.Hour), true
	if template.IsCA = issuer == nil; template.IsCA {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der := testkit.Must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, public, issuer.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: testkit.Must(x509.ParseCertificate(der))}
}

func TestCertificates(t *testing.T) {
	named := func(name string) pkix.Name { return pkix.Name{CommonName: name} }
	loopback := []net.IP{net.IPv4(127, 0, 0, 1)}
	ours := issue(&x509.Certificate{Subject: named("ours")}, nil)
	limited := issue(&x509.Certificate{Subject: named("limited"), PermittedDNSDomains: []string{"lab.test"}}, nil)
	stranger := issue(&x509.Certificate{Subject: named("stranger")}, nil)
	host := statetest.New(t)
	asPEM := func(c *tls.Certificate) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw}))
	}
	host.Write("bundle", asPEM(ours)+asPEM(limited))
	host.Write("junk", "junk")
	for _, c := range []struct {
		name, bundle string
		leaf         x509.Certificate
		issuer       *tls.Certificate
		want         string
	}{
		{"private authority", "bundle", x509.Certificate{IPAddresses: loopback}, ours, "inside"},
		{"other authority", "bundle", x509.Certificate{IPAddresses: loopback}, stranger, "unknown authority"},
		{"no bundle", "absent", x509.Certificate{IPAddresses: loopback}, ours, "cannot read the ca_bundle"},
		{"bad bundle", "junk", x509.Certificate{IPAddresses: loopback}, ours, "holds no certificate"},
		{"common name", "bundle", x509.Certificate{Subject: named("127.0.0.1")}, ours, "inside"},
		{"other common name", "bundle", x509.Certificate{Subject: named("db")}, ours, `is for "db"`},
		{"common name by a stranger", "bundle", x509.Certificate{Subject: named("127.0.0.1")}, stranger, "unknown authority"},
		{"common name by a limited authority", "bundle", x509.Certificate{Subject: named("127.0.0.1")}, limited, "use SANs"},
		{"common name beside others", "bundle", x509.Certificate{Subject: named("127.0.0.1"), DNSNames: []string{"db"}}, ours, "IP SANs"},
	} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "inside") }))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*issue(&c.leaf, c.issuer)}}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		host.Env.Opts.Set("ca_bundle", host.Path(c.bundle))
		if text := got(t, host.Env, server.URL); !strings.Contains(text, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, text, c.want)
		}
		server.Close()
	}
}

type planFunc func(context.Context) (*state.Plan, error)

func (f planFunc) Plan(ctx context.Context, _ *module.Env) (*state.Plan, error) { return f(ctx) }

func TestSecondLookAsksNoServer(t *testing.T) {
	env := statetest.New(t).Env
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, map[string]string{"/small": "hello", "/SUMS": helloMD5, "/large": strings.Repeat("x", largestKept+1)}[r.URL.Path])
	})
	for _, c := range []struct {
		path   string
		verify Verify
		want   int32 // with the probe, since another source follows
	}{
		{"/small", Verify{SkipVerify: true}, 2},
		{"/small", Verify{SourceHash: url + "/SUMS"}, 3},
		{"/large", Verify{SkipVerify: true}, 2},
	} {
		requests.Store(0)
		looks := 0
		result := state.CarryOut(t.Context(), env, planFunc(func(ctx context.Context) (*state.Plan, error) {
			p := new(state.Plan)
			if looks++; looks == 1 {
				p.Add("install it", func(context.Context) error { return nil })
			}
			file, err := Find(ctx, env, List{{URL: url + c.path}, {URL: "/later"}}, c.verify, "")
			// A large file is compared by its hash, once that is known.
			if err == nil && (c.path == "/small" || file.Sum == Sum{}) {
				_, err = file.Text(ctx)
			}
			return p, err
		}))
		if result.Outcome != state.Succeeded || looks != 2 || requests.Load() != c.want {
			t.Errorf("%s %v: %d looks made %d requests: %s", c.path, c.verify, looks, requests.Load(), result.Comment)
		}
	}
}
