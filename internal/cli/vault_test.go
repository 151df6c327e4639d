package cli

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/test/testkit"
)

// withoutVaultVariables keeps a test from any server, token or namespace of the user's.
func withoutVaultVariables(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "VAULT_") || strings.HasPrefix(name, "BAO_") {
			t.Setenv(name, "")
		}
	}
}

// realVault is a server with a CA of its own, whose root token is walnut-token.
type realVault struct {
	t       *testing.T
	url, ca string
}

// startVault tries several ports, since Vault also takes the next one, which may be in use.
func startVault(t *testing.T) realVault {
	for range 5 {
		if vault, started := tryVault(t); started {
			return vault
		}
	}
	t.Fatal("vault did not start")
	return realVault{}
}

func tryVault(t *testing.T) (_ realVault, started bool) {
	program, dir := testkit.NeedProgram(t, "vault"), t.TempDir()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	testkit.Check(t, listener.Close())
	server := exec.CommandContext(t.Context(), program, "server", "-dev-tls", "-dev-tls-cert-dir="+dir,
		"-dev-root-token-id=walnut-token", "-dev-no-store-token", "-dev-listen-address="+address)
	output := testkit.Must(server.StdoutPipe())
	testkit.Check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(output); !strings.HasPrefix(lines.Text(), "Root Token:"); {
		if !lines.Scan() {
			return realVault{}, false
		}
	}
	return realVault{t, "https://" + address, dir + "/vault-ca.pem"}, true
}

// post calls the API as root, until the server is ready for that. That is far quicker than the vault program.
func (v realVault) post(path, body string) {
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(testkit.Must(os.ReadFile(v.ca)))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, DisableKeepAlives: true}}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		request := testkit.Must(http.NewRequestWithContext(v.t.Context(), http.MethodPost, v.url+"/v1/"+path, strings.NewReader(body)))
		request.Header.Set("X-Vault-Token", "walnut-token")
		response := testkit.Must(client.Do(request))
		if testkit.Check(v.t, response.Body.Close()); response.StatusCode < 300 {
			return
		} else if time.Now().After(deadline) {
			v.t.Fatalf("%s: %s", path, response.Status)
		}
	}
}

func TestVault(t *testing.T) {
	withoutVaultVariables(t)
	v := startVault(t)
	for _, call := range [][2]string{
		{"sys/mounts/team/old", `{"type": "kv", "options": {"version": "1"}}`},
		{"team/old/db", `{"pw": "quince"}`},
		{"secret/data/database", `{"data": {"pw": "marmalade", "port": 54321}}`},
		{"secret/data/hosts/me", `{"data": {"own": "medlar"}}`},
		{"secret/data/roles/web", `{"data": {"keys": {"a": "first", "b": "first"}}}`},
		{"secret/data/roles/a b%3F", `{"data": {"keys": {"b": "second"}}}`},
		{"secret/data/gone", `{"data": {"pw": "former"}}`},
		{"secret/delete/gone", `{"versions": [1]}`},
		{"sys/policies/acl/narrow", `{"policy": "path \"secret/data/database\" {capabilities = [\"read\"]}"}`},
		{"sys/auth/ci", `{"type": "approle"}`},
		{"auth/ci/role/r", `{"token_policies": ["narrow"], "secret_id_num_uses": 2}`},
		{"auth/ci/role/r/role-id", `{"role_id": "the-role"}`},
		{"auth/ci/role/r/custom-secret-id", `{"secret_id": "hazelnut"}`},
	} {
		v.post(call[0], call[1])
	}
	f := newFleet(t, map[string]string{
		"config": "hashi: {driver: vault}\nosenv: {driver: env}", "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "roles: [web, none, 'a b?']",
		"salt/app.sls": `
@DIR@/first: {file.managed: [contents: {{ salt['vault.read_secret']('team/old/db').pw|upper }}]}
@DIR@/out: {file.managed: [source: salt://t.j2, template: jinja]}`,
		"salt/t.j2": "{{ salt.vault.read_secret('secret/database', 'pw') }}", "out": "former\n",
		"salt/two.sls": "@DIR@/early: file.touch\n@DIR@/late: {file.managed: [source: salt://two.j2, template: jinja]}",
		"salt/two.j2":  "{{ salt.vault.read_secret('secret/database', 'pw') }} {{ salt.vault.read_secret('secret/hosts/me', default={}) }}",
	})
	current := fmt.Sprintf("vault: {server: {url: '%s', verify: %s}, auth: {method: token, token: walnut-token}, policies: {assign: [a]}}\n", v.url, v.ca)

	f.configure(current)
	for _, c := range [][2]string{
		{"vault.read_secret secret/database", `{"port": 54321, "pw": "marmalade"}`},
		{"vault.read_secret /secret/data/database pw", `"marmalade"`},
		{"vault.read_secret team/old/db pw", `"quince"`},
		{"vault.read_secret secret/gone default=none-left", `"none-left"`},
		{"vault.read_secret secret/database user default=root", `"root"`},
		{"vault.list_secrets secret/roles", `{"keys": ["a b?", "web"]}`},
		{"vault.list_secrets team/old/ keys_only=True", `["db"]`},
		{"sdb.get sdb://hashi/secret/database/pw", `"marmalade"`},
		{"sdb.get sdb://hashi/secret/database?port", `54321`},
		{"sdb.get sdb://hashi/secret/hosts/me", `{"own": "medlar"}`},
		{"sdb.get sdb://hashi/secret/nothing", `null`},
	} {
		f.wantLocal(c[1], strings.Fields(c[0])...)
	}
	wantParts(t, f.local(exitOK, "vault.read_secret", "secret/database", "metadata=True"), "created_time", "marmalade")
	wantParts(t, f.local(exitFailed, "vault.read_secret", "secret/database", "user"), "has no key user")
	wantParts(t, f.local(exitFailed, "vault.read_secret", "secret/roles/../database"), "the path cannot have an empty part")
	wantParts(t, f.local(exitFailed, "vault.read_secret", "secert/database", "default=x"), "403")
	wantNone(t, f.local(exitOK, "state.apply", "app"), "marmalade", "QUINCE", "former")
	if got := f.read("first") + f.read("out"); got != "QUINCE\nmarmalade" {
		t.Errorf("the files hold %q", got)
	}

	f.configure(current + "ext_pillar: [vault: 'path=secret/hosts/{minion}', vault: {conf: 'path=secret/roles/{pillar[roles]}', nesting_key: role}]")
	f.wantLocal(`{"roles": ["web", "none", "a b?"], "own": "medlar", "role": {"keys": {"a": "first", "b": "second"}}}`, "pillar.items")
	wantParts(t, f.local(exitOK, "pillar.explain", "own"), "vault secret/hosts/me", "<hidden>")

	// The older layout, and a role that may read one path.
	t.Setenv("XSSH_TEST_SECRET_ID", "hazelnut")
	f.configure(fmt.Sprintf("vault: {url: '%s', verify: %s, auth: {method: approle, approle_mount: ci, role_id: the-role, secret_id: 'sdb://osenv/XSSH_TEST_SECRET_ID'}}", v.url, v.ca))
	f.wantLocal(`"marmalade"`, "vault.read_secret", "secret/database", "pw")
	wantParts(t, f.local(exitFailed, "state.apply", "two"), "cannot read secret/hosts/me in vault", "permission denied")
	if _, err := os.Stat(f.path("early")); err == nil {
		t.Error("a state ran before the refusal")
	}
	wantParts(t, f.local(exitFailed, "vault.read_secret", "secret/database"), "cannot log in")

	f.configure("")
	t.Setenv("VAULT_ADDR", v.url)
	t.Setenv("VAULT_TOKEN", "walnut-token")
	wantParts(t, f.local(exitFailed, "vault.read_secret", "secret/database"), "certificate")
	t.Setenv("VAULT_CACERT", v.ca)
	f.wantLocal(`"marmalade"`, "vault.read_secret", "secret/database", "pw")
}

// fakeVault is for what a real one cannot be made to do: count, fail on cue, and have namespaces without a licence.
type fakeVault struct {
	sync.Mutex
	requests []string
	failures []int // the statuses of the next answers
}

func (v *fakeVault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.Lock()
	defer v.Unlock()
	v.requests = append(v.requests, r.Header.Get("X-Vault-Namespace")+" "+r.URL.Path)
	switch {
	case len(v.failures) > 0:
		w.WriteHeader(v.failures[0])
		v.failures = v.failures[1:]
	case r.Header.Get("X-Vault-Token") != "walnut-token":
		http.Error(w, `{"errors": ["bad token `+r.Header.Get("X-Vault-Token")+`"]}`, http.StatusForbidden)
	case strings.HasPrefix(r.URL.Path, "/v1/sys/"):
		fmt.Fprint(w, `{"data": {"path": "secret/", "type": "kv", "options": {"version": "2"}}}`)
	default:
		fmt.Fprint(w, `{"data": {"data": {"pw": "marmalade"}}}`)
	}
}

// take returns the requests so far, and sets what comes next.
func (v *fakeVault) take(failures ...int) []string {
	v.Lock()
	defer v.Unlock()
	requests := v.requests
	v.requests, v.failures = nil, failures
	return requests
}

func TestVaultIsAskedOnceAndAgainOnlyIfThatMayHelp(t *testing.T) {
	withoutVaultVariables(t)
	v := new(fakeVault)
	server := httptest.NewServer(v)
	defer server.Close()
	f := newFleet(t, map[string]string{"roster": "a: {}\nb: {}\nc: {}", "salt/app.sls": "x: {test.nop: [name: {{ pillar.db.pw }}{{ salt.vault.read_secret('secret/b').pw }}]}"})
	use := func(token, path string) {
		f.configure(fmt.Sprintf("vault: {url: '%s', namespace: team, auth: {token: %s}}\next_pillar: [vault: {conf: 'path=%s', nesting_key: db}]", server.URL, token, path))
	}
	wantRequests := func(want int, next ...int) []string {
		t.Helper()
		got := v.take(next...)
		if len(got) != want {
			t.Errorf("want %d requests, got %q", want, got)
		}
		return got
	}
	use("walnut-token", "sub/secret/a")
	f.run(exitOK, "--no-decrypt", "--offline", "*", "state.check", "app")
	wantRequests(0)
	f.run(exitOK, "--offline", "*", "pillar.items")
	wantParts(t, strings.Join(wantRequests(2, http.StatusTooManyRequests, http.StatusPreconditionFailed), "\n"), "team /v1/sub/secret/data/a")
	f.run(exitOK, "--offline", "*", "pillar.items")
	wantRequests(4, http.StatusBadRequest)
	f.run(exitFailed, "--offline", "*", "pillar.items")
	wantRequests(1, http.StatusNotFound, http.StatusNotFound) // as from another web server
	f.run(exitFailed, "--offline", "*", "pillar.items")
	wantRequests(2, http.StatusServiceUnavailable, http.StatusServiceUnavailable)

	t.Setenv("VAULT_MAX_RETRIES", "1")
	use("walnut-token", "secret/{minion}")
	for _, result := range f.results(exitFailed, "--offline", "*", "pillar.items") {
		wantParts(t, result, "503")
	}
	wantRequests(2)
	use("hazelnut", "secret/a")
	stdout, _ := f.run(exitFailed, "--offline", "a", "pillar.items")
	wantParts(t, stdout, "bad token <hidden>")

	for config, want := range map[string]string{
		"ext_pillar: [vault: secret/a]":                                         "must be one path=PATH",
		"ext_pillar: [vault: 'path=secret/{grains[role]}']":                     "may hold only {minion}",
		"ext_pillar: [vault: path=a/b]\nvault: {server: {namespce: a}}":         "namespace",
		"ext_pillar: [vault: path=a/b]\nvault: {auth: {method: userpass}}":      "token or approle",
		"hashi: {driver: vault}\npw: sdb://hashi/a/b/c":                         "no address for vault",
		"vault: {driver: vault, url: 'sdb://vault/a/b'}\npw: sdb://vault/a/b/c": "cannot itself come from vault",
	} {
		f.configure(config)
		wantParts(t, f.local(exitUsage, "test.ping"), want)
	}
}
