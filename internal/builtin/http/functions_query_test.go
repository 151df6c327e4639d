package http

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "[%q]", r.Method+" "+r.URL.RawQuery+" "+string(body)+" "+user+r.Header.Get("X-Key"))
	}))
	defer server.Close()
	for _, c := range []struct {
		path     string
		keywords *data.Map
		want     string
	}{
		{"/?a=1", data.NewMap("params", data.NewMap("b", "x y"), "status", true), `{'body': '["GET a=1&b=x+y  "]', 'status': 200}`},
		{"/", data.NewMap("method", "POST", "data", data.NewMap("k", "&"), "username", "u", "header_list", "X-Key: v", "decode", true),
			`{'body': '["POST  k=%26 uv"]', 'dict': ['POST  k=%26 uv']}`},
		{"/gone", nil, `{'body': '', 'status': 404, 'error': 'HTTP 404: Not Found'}`},
	} {
		args := arg.List{Positional: []data.Value{server.URL + c.path}, Keywords: c.keywords}
		if got, err := module.NewEnv(data.Target{}).Call(t.Context(), "http.query", args); data.Repr(got) != c.want {
			t.Errorf("%s gives %v, %v", c.path, got, err)
		}
	}
}

func TestQueryChecksCertificatesAsSet(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, "inside ", password)
	}))
	defer server.Close()
	bundle := t.TempDir() + "/bundle"
	testkit.Write(t, bundle, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), 0o600)
	for _, c := range []struct {
		settings, keywords *data.Map
		want               string
	}{
		{nil, nil, "unknown authority"},
		{data.NewMap("ca_bundle", bundle), nil, "inside 50%off"},
		{data.NewMap("ca_bundle", "/absent"), data.NewMap("ca_bundle", bundle), "inside"},
		{data.NewMap("verify_ssl", false), nil, "inside"},
		{data.NewMap("verify_ssl", false), data.NewMap("verify_ssl", true), "unknown authority"},
	} {
		env := module.NewEnv(data.Target{})
		env.Opts.Update(c.settings)
		args := arg.List{Positional: []data.Value{strings.Replace(server.URL, "//", "//me:50%off@", 1)}, Keywords: c.keywords}
		if got, err := env.Call(t.Context(), "http.query", args); !strings.Contains(data.Repr(got), c.want) {
			t.Errorf("%v and %v give %v, %v", c.settings, c.keywords, got, err)
		}
	}
}
