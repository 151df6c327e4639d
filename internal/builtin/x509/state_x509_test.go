package x509

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

type declaration struct {
	function, name string
	args           []any
}

func declare(function, name string, args ...any) declaration {
	return declaration{function, name, args}
}

func (d declaration) low() *data.Map { return data.NewMap(append([]any{"name", d.name}, d.args...)...) }

// run carries declarations out in order, as the engine would.
func run(t *testing.T, test bool, declarations ...declaration) (results []state.Result) {
	t.Helper()
	env := module.NewEnv(data.Target{})
	env.Test = test
	var running state.Running
	for _, d := range declarations {
		s, _, err := state.Lookup(d.function).Bind(d.low())
		if err != nil {
			t.Fatal(err)
		}
		result := state.CarryOut(state.WithRunning(t.Context(), running), env, s)
		if result.Outcome == state.Pending {
			running.Pending = append(running.Pending, state.Chunk{Low: data.NewMap("state", "x509", "fun", strings.TrimPrefix(d.function, "x509."), "name", d.name)})
		}
		results = append(results, result)
	}
	return results
}

// converge checks the dry run and the second run, and returns the keys of each state's changes.
func converge(t *testing.T, declarations ...declaration) (changed []string) {
	t.Helper()
	before, _ := os.ReadFile(declarations[0].name)
	predicted := run(t, true, declarations...)
	if after, _ := os.ReadFile(declarations[0].name); string(before) != string(after) {
		t.Error("the dry run wrote a file")
	}
	for i, done := range run(t, false, declarations...) {
		if done.Outcome != state.Succeeded || (predicted[i].Outcome == state.Pending) != (done.Changes.Len() > 0) {
			t.Errorf("%s: predicted %+v, but did %+v", declarations[i].name, predicted[i], done)
		}
		if strings.Contains(data.Repr(predicted[i].Changes)+data.Repr(done.Changes), "BEGIN") {
			t.Errorf("%s shows PEM", declarations[i].name)
		}
		var keys []string
		for key := range done.Changes.All() {
			keys = append(keys, data.Str(key))
		}
		changed = append(changed, strings.Join(keys, " "))
	}
	for i, again := range run(t, false, declarations...) {
		if again.Changes.Len() > 0 {
			t.Errorf("%s changed again: %v", declarations[i].name, again.Changes)
		}
	}
	return changed
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("changes (-want +got):\n%s", diff)
	}
}

func openssl(t *testing.T, arguments string, mentions ...string) {
	t.Helper()
	out, err := exec.Command(testkit.NeedProgram(t, "openssl"), strings.Fields(arguments)...).CombinedOutput()
	if err != nil {
		t.Fatalf("openssl %s: %v\n%s", arguments, err, out)
	}
	for _, part := range mentions {
		if !strings.Contains(string(out), part) {
			t.Errorf("openssl %s does not mention %q:\n%s", arguments, part, out)
		}
	}
}

func inTempDir(t *testing.T) func(string) string {
	dir := t.TempDir()
	t.Chdir(dir)
	return func(name string) string { return filepath.Join(dir, name) }
}

func TestAuthorityAndLeaf(t *testing.T) {
	at := inTempDir(t)
	tree := func(caAlgo string, remaining int, names string) []declaration {
		return []declaration{
			declare("x509.private_key_managed", at("ca/key"), "algo", caAlgo, "makedirs", true, "dir_mode", "700"),
			declare("x509.certificate_managed", at("ca/crt"), "signing_private_key", at("ca/key"), "CN", "Test, CA", "C", "US", "Email", "ca@example.com",
				"basicConstraints", "critical CA:true, pathlen:1", "keyUsage", "critical cRLSign, keyCertSign", "subjectKeyIdentifier", "hash",
				"authorityKeyIdentifier", "keyid,issuer:always", "nameConstraints", "critical, permitted;DNS:example.com, excluded;IP:10.0.0.0/8",
				"days_valid", 3650),
			declare("x509.private_key_managed", at("key"), "bits", 2048),
			declare("x509.certificate_managed", at("crt"), "signing_private_key", at("ca/key"), "signing_cert", at("ca/crt"), "public_key", at("key"),
				"subject", `CN=www.example.com,O=Caf\C3\A9\, Inc.`, "subjectAltName", names, "extendedKeyUsage", []string{"serverAuth", "1.3.6.1.5.5.7.3.2"},
				"basicConstraints", data.NewMap("critical", true, "ca", false), "authorityKeyIdentifier", "keyid,issuer:always",
				"authorityInfoAccess", "OCSP;URI:http://ocsp.example.com/", "crlDistributionPoints", "URI:http://example.com/crl",
				"append_certs", at("ca/crt"), "days_valid", 30, "days_remaining", remaining, "algorithm", "sha384", "serial_number", "0A:FF"),
		}
	}
	const names = "DNS:www.example.com, IP Address:192.0.2.1, IP:2001:db8::1, email:a@example.com, RID:1.2.3"
	expect(t, converge(t, tree("ec", 7, names)...), "created", "created", "created", "created")
	openssl(t, "verify -CAfile ca/crt -purpose sslserver -verify_hostname www.example.com crt", "OK")
	openssl(t, "x509 -in ca/crt -noout -text", "CA:TRUE, pathlen:1", "Certificate Sign, CRL Sign", "IP:10.0.0.0/255.0.0.0", "ca@example.com")
	openssl(t, "x509 -in crt -noout -text -nameopt utf8", "O=Café, Inc., CN=www.example.com", "ecdsa-with-SHA384", "0xaff", "CA:FALSE", "serial:",
		"IP Address:192.0.2.1", "2001:DB8:0:0:0:0:0:1", "Registered ID:1.2.3", "TLS Web Client", "OCSP - URI:http://ocsp.example.com/", "URI:http://example.com/crl")
	if info, _ := os.Stat(at("key")); info.Mode().Perm() != 0o400 {
		t.Errorf("the key has the mode %v", info.Mode())
	}

	expect(t, converge(t, tree("ec", 7, "DNS:example.com")...), "", "", "", "extensions")
	expect(t, converge(t, tree("ed25519", 7, "DNS:example.com")...),
		"algo", "private_key signing_private_key extensions", "", "signing_private_key extensions additional_certs")
	openssl(t, "verify -CAfile ca/crt crt", "OK")
	if got := run(t, false, tree("ed25519", 31, "DNS:example.com")...)[3]; got.Outcome != state.Succeeded || !got.Changes.Has("expiration") {
		t.Errorf("a certificate about to expire: %+v", got)
	}
}

func TestExistingKeysAreKept(t *testing.T) {
	at := inTempDir(t)
	key := func(args ...any) declaration {
		return declare("x509.private_key_managed", at("key"), append([]any{"algo", "ec"}, args...)...)
	}
	openssl(t, "ecparam -name prime256v1 -genkey -out plain")
	openssl(t, "ec -in plain -aes128 -passout pass:first -out key")
	openssl(t, "pkey -in plain -pubout -out public")
	openssl(t, "pkcs8 -topk8 -in plain -passout pass:first -out modern")
	public, _ := os.ReadFile("public")
	expect(t, converge(t, key("passphrase", "first"), declare("x509.private_key_managed", at("modern"), "algo", "ec", "passphrase", "first")), "mode", "mode")
	if got := run(t, false, key("passphrase", "wrong"))[0]; got.Outcome != state.Failed || !strings.Contains(got.Comment, "overwrite") {
		t.Errorf("a wrong passphrase: %+v", got)
	}
	expect(t, converge(t, key("passphrase", "first", "encoding", "der")), "encoding")
	openssl(t, "pkcs8 -inform der -in key -passin pass:first -out opened")
	openssl(t, "pkey -in opened -pubout", string(public))
	expect(t, converge(t, declare("x509.private_key_managed", at("plain"), "algo", "ec", "passphrase", "second")), "passphrase")
	openssl(t, "pkey -in plain -passin pass:second -pubout", string(public))
	expect(t, converge(t, key("overwrite", true)), "passphrase replaced")
	expect(t, converge(t, key("keysize", 384)), "keysize")
	openssl(t, "pkey -in key -noout -text", "384 bit")
}

func TestRequestAndPEM(t *testing.T) {
	at := inTempDir(t)
	expect(t, converge(t,
		declare("x509.private_key_managed", at("key"), "algo", "ed25519"),
		declare("x509.csr_managed", at("csr"), "private_key", at("key"), "CN", "web", "subjectAltName", []any{"DNS:web", data.NewMap("ip", "::1")}),
		declare("x509.certificate_managed", at("crt"), "signing_private_key", at("key"), "csr", at("csr"), "encoding", "der", "not_after", "2090-01-02 03:04:05"),
	), "created", "created", "created")
	openssl(t, "req -in csr -verify -noout -text", "DNS:web")
	openssl(t, "x509 -in crt -inform der -noout -text -nameopt RFC2253", "Subject: CN=web", "DNS:web", "Jan  2 03:04:05 2090")

	key, _ := os.ReadFile("key")
	converge(t, declare("x509.pem_managed", at("copy"), "text", strings.ReplaceAll(string(key), "\n", " ")))
	if copied, _ := os.ReadFile("copy"); string(copied) != string(key) {
		t.Errorf("folded PEM became %q", copied)
	}
	if got := run(t, true, declare("x509.certificate_managed", at("other"), "signing_private_key", at("nowhere")))[0]; got.Outcome != state.Failed {
		t.Errorf("a key that nothing creates: %+v", got)
	}
}

func TestBadArguments(t *testing.T) {
	certificate := func(args ...any) declaration {
		return declare("x509.certificate_managed", "/c", append([]any{"signing_private_key", "/k"}, args...)...)
	}
	for want, d := range map[string]declaration{
		"ca_server":      certificate("ca_server", "ca"),
		"pkcs12":         certificate("encoding", "pkcs12"),
		"md5":            certificate("digest", "md5"),
		"keyCertSing":    certificate("keyUsage", "keyCertSing"),
		"subjectAltName": certificate("subjectAltName", "IP:1.2.3"),
		"xn--":           certificate("subjectAltName", "DNS:bücher.example"),
		"valid C":        certificate("C", "USA"),
		"only a CA":      certificate("basicConstraints", "CA:false, pathlen:0"),
		"to certify":     certificate("signing_cert", "/ca"),
		"ed448":          declare("x509.private_key_managed", "/k", "algo", "ed448"),
		"256, 384":       declare("x509.private_key_managed", "/k", "algo", "ec", "keysize", 2048),
		"not valid PEM":  declare("x509.pem_managed", "/p", "text", "-----BEGIN CERTIFICATE----- AAAA"),
	} {
		if _, _, err := state.Lookup(d.function).Bind(d.low()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want a mention of %q", d.args, err, want)
		}
	}
}

func TestAKeyWithoutAModeIsPrivate(t *testing.T) {
	h := statetest.New(t)
	h.Converge("x509.private_key_managed", "name", h.Path("null"), "algo", "ec", "mode", nil, "create", nil)
	unset := PrivateKey{File: File{Name: h.Path("unset"), Create: true}, keyKind: keyKind{Algo: "ec"}, Encoding: pemEncoding}
	state.CarryOut(t.Context(), h.Env, unset)
	h.Converge("x509.pem_managed", "name", h.Path("dir/copy"), "text", h.Path("null"), "mode", nil, "makedirs", true)
	h.Converge("x509.pem_managed", "name", h.Write("old", ""), "text", h.Path("null"))
	for name, want := range map[string]string{"null": "400", "unset": "400", "dir/copy": "400", "dir": "755", "old": "644"} {
		if mode, _, _ := strings.Cut(h.Tree()[name], " "); mode != want {
			t.Errorf("%s has the mode %q", name, mode)
		}
	}
}

func TestWhatIsMadeAnewOnEveryRunSucceeds(t *testing.T) {
	h := statetest.New(t)
	for range 2 {
		h.Change("x509.private_key_managed", "name", h.Path("key"), "algo", "ec", "new", true)
		h.Change("x509.certificate_managed", "name", h.Path("crt"), "signing_private_key", h.Path("key"), "CN", "a", "days_valid", 30)
	}
	// A certificate that follows itself can never be as declared.
	got := h.Apply("x509.certificate_managed", "name", h.Path("crt"), "signing_private_key", h.Path("key"), "CN", "a", "days_valid", 30, "append_certs", h.Path("crt"))
	if got.Outcome != state.Failed {
		t.Errorf("got %+v", got)
	}
}

func TestAFailureAfterTheWriteReportsIt(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "lsattr", `for last; do :; done; echo "---- $last"`)
	testkit.StandIn(t, "chattr", "exit 1")
	got := h.Apply("x509.private_key_managed", "name", h.Path("key"), "algo", "ec", "attrs", "d")
	if got.Outcome != state.Failed || got.Changes.Text("created") != h.Path("key") {
		t.Errorf("got %+v", got)
	}
}

// Salt 3007 drops them for a certificate or a request, and refuses them for the rest.
func TestOtherArgumentsOfFileManagedHaveNoEffect(t *testing.T) {
	h := statetest.New(t)
	key := h.Path("key")
	h.Fails(`"replace"`, "x509.private_key_managed", "name", key, "replace", false)
	h.Converge("x509.private_key_managed", "name", key, "algo", "ec")
	for function, keyArgument := range map[string]string{"x509.certificate_managed": "signing_private_key", "x509.csr_managed": "private_key"} {
		for _, subject := range []string{"one", "two"} {
			got := h.Converge(function, "name", h.Path(function), keyArgument, key, "CN", subject, "replace", false, "contents", "other", "show_diff", true)
			if len(got.Warnings) != 1 || !strings.HasPrefix(h.Read(function), pemStart) {
				t.Errorf("%s warned %q, and wrote %q", function, got.Warnings, h.Read(function))
			}
		}
	}
}
