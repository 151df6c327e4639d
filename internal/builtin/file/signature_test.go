package file

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestSignedSources(t *testing.T) {
	testkit.NeedProgram(t, "gpg")
	// A short path, since the agent's socket lies there.
	dir := testkit.Must(os.MkdirTemp("", "gpg"))
	sh := func(script string) string {
		return strings.TrimSpace(testkit.Must(shell.Command{Argv: []string{"sh", "-ec", script}, Dir: dir, Env: []string{"GNUPGHOME=" + dir}}.Output(t.Context())))
	}
	defer os.RemoveAll(dir)
	defer sh("gpgconf --kill gpg-agent")
	// The host knows a and b, has a revocation of r, and does not know c.
	keys := strings.Fields(sh(`for k in a b c r; do gpg --batch --passphrase '' --quick-gen-key $k@example.test ed25519; done
		sign() { gpg --batch --armor "$@"; }
		echo good >app; echo evil >evil; sha256sum app >sums; mkdir -m 700 host; gpg --export a@ b@ r@ >ring.gpg; gpg --export b@ >b.gpg
		for k in a c r; do sign -u $k@ -o app.$k -b app; done; sign -u c@ -u a@ -u b@ -o app.cab -b app
		sign -u a@ -o app.inline --clearsign app; sign -u a@ -o sums.inline --clearsign sums; sign -u a@ -o sums.a -b sums
		{ sha256sum evil; cat sums.inline; } >sums.prefixed; cat app.inline evil >app.suffixed
		gpg --with-colons -k | sed -n 's/^fpr:*\([0-9A-F]*\):/\1/p' | tee keys
		sed s/^:-/-/ openpgp-revocs.d/$(tail -1 keys).rev >revoked; gpg --homedir host --no-autostart --import ring.gpg revoked`))
	a, b, c := keys[0], keys[1], keys[2]
	for _, test := range []struct {
		source string
		args   []any
		fault  string
	}{
		{"app", []any{"signature", dir + "/app.a"}, ""},
		{"app.inline", []any{"signature", true}, ""},
		{"app", []any{"signature", dir + "/app.cab", "signed_by_all", []string{a, strings.ToLower(b)}}, ""},
		{"app", []any{"signature", dir + "/app.a", "signed_by_any", []string{b, a}}, ""},
		{"app", []any{"source_hash", dir + "/sums.inline", "source_hash_sig", true}, ""},
		{"app", []any{"source_hash", dir + "/sums", "source_hash_sig", dir + "/sums.a"}, ""},
		{"evil", []any{"signature", dir + "/app.a"}, "differs from what was signed"},
		{"evil", []any{"signature", dir + "/app.inline"}, "cannot be verified"},
		{"evil", []any{"signature", true}, "no valid key"},
		{"app.suffixed", []any{"signature", true}, "outside what is signed"},
		{"app", []any{"signature", dir + "/app.c"}, "no valid key"},
		{"app", []any{"signature", dir + "/app.r"}, "no valid key"},
		{"app", []any{"signature", dir + "/app.a", "keyring", dir + "/b.gpg"}, "no valid key"},
		{"app", []any{"signature", dir + "/app.a", "signed_by_any", b}, "signed_by_any"},
		{"app", []any{"signature", dir + "/app.cab", "signed_by_all", []string{a, c}}, c},
		{"app", []any{"signature", dir + "/none"}, "not found"},
		{"app", []any{"signed_by_all", a}, "check nothing"},
		{"evil", []any{"source_hash", dir + "/sums.inline", "source_hash_sig", true}, "does not match"},
		{"evil", []any{"source_hash", dir + "/sums.prefixed", "source_hash_sig", true}, "outside what is signed"},
		{"evil", []any{"source_hash", fmt.Sprintf("%x", sha256.Sum256([]byte("evil\n"))), "source_hash_sig", true}, "names a file"},
	} {
		content := string(testkit.Must(os.ReadFile(dir + "/" + test.source)))
		for _, source := range []string{dir + "/" + test.source, "salt://app"} {
			h := statetest.New(t)
			h.Serve("app", content)
			got := h.Apply("file.managed", slices.Concat([]any{"name", h.Path("out"), "source", source, "gnupghome", dir + "/host"}, test.args)...)
			written, err := os.ReadFile(h.Path("out"))
			if test.fault == "" && (got.Outcome != state.Succeeded || string(written) != content) ||
				test.fault != "" && (got.Outcome != state.Failed || err == nil || !strings.Contains(got.Comment, test.fault)) {
				t.Errorf("%s with %v wrote %q, and said: %s", source, test.args, written, got.Comment)
			}
		}
	}
}
