package pkgrepo

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// vendorKeys is keys that the real gpg made: two, and the first again with a later expiry.
type vendorKeys struct {
	t                      *testing.T
	home                   string
	first, second, renewed string
	firstID, secondID      string
}

func newKeys(t *testing.T) *vendorKeys {
	testkit.NeedProgram(t, "gpg")
	k := &vendorKeys{t: t, home: testkit.Must(os.MkdirTemp("", "gpg"))} // a short path, for the agent's socket
	t.Cleanup(func() {
		_, _ = shell.Output(context.Background(), "gpgconf", "--homedir", k.home, "--kill", "all")
		_ = os.RemoveAll(k.home)
	})
	k.gpg("--quick-gen-key", "first", "ed25519", "sign", "1y")
	k.gpg("--quick-gen-key", "second", "ed25519", "sign", "1y")
	k.first, k.second = k.gpg("--export", "first"), k.gpg("--armor", "--export", "second")
	k.firstID, k.secondID = fingerprints(k.gpg("--with-colons", "-k", "first"))[0], fingerprints(k.gpg("--with-colons", "-k", "second"))[0]
	k.gpg("--quick-set-expire", k.firstID, "2y")
	k.renewed = k.gpg("--export", "first")
	return k
}

func (k *vendorKeys) gpg(args ...string) string {
	return testkit.Must(shell.Output(k.t.Context(), append([]string{"gpg", "--batch", "--passphrase=", "--homedir", k.home}, args...)...))
}

func fingerprints(listing string) (all []string) {
	for line := range strings.Lines(listing) {
		if rest, ok := strings.CutPrefix(line, "fpr:"); ok {
			all = append(all, strings.Trim(rest, ":\n"))
		}
	}
	return all
}

// want checks which keys gpg finds in the files that match.
func (k *vendorKeys) want(pattern string, ids ...string) {
	k.t.Helper()
	var got []string
	for _, path := range testkit.Must(filepath.Glob(pattern)) {
		got = append(got, fingerprints(k.gpg("--with-colons", "--show-keys", path))...)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
		k.t.Errorf("%s has the keys %v, want %v", pattern, got, ids)
	}
}

func TestSigningKeys(t *testing.T) {
	k := newKeys(t)
	for _, name := range []string{"vendor.gpg", "vendor.asc"} {
		t.Run("signed by "+name, func(t *testing.T) {
			h := newHost(t, debian)
			h.Write("etc/apt/", "")
			ring := h.Path("keyrings/" + name)
			line := "deb [signed-by=" + ring + "] http://a one main"
			for _, key := range []string{k.first, k.renewed, k.second} {
				converge(h, "name", line, "key_url", h.Serve("key", key))
			}
			k.want(ring, k.firstID, k.secondID)
			h.Unchanged("pkgrepo.managed", "name", line, "key_url", h.Serve("key", k.renewed))
			h.Unchanged("pkgrepo.managed", "name", line, "keyid", k.firstID[24:], "keyserver", "never.asked.invalid")
			converge(h, "name", line, "key_text", k.second, "aptkey", false)
			k.want(ring, k.secondID)
			h.Fails("not an OpenPGP public key", "pkgrepo.managed", "name", line, "key_text", "<html>")
			h.Fails("not an OpenPGP public key", "pkgrepo.managed", "name", line, "key_url", h.Serve("key", k.first[:len(k.first)-9]))
		})
	}
	t.Run("without signed-by", func(t *testing.T) {
		h := newHost(t, debian)
		const line = "deb http://a one main"
		h.Write("etc/apt/sources.list", line+"\n")
		h.Write("etc/apt/trusted.gpg", k.first)
		h.Unchanged("pkgrepo.managed", "name", line, "key_url", h.Serve("key", k.first))
		converge(h, "name", line, "key_url", h.Serve("key", k.renewed))
		converge(h, "name", line, "key_text", k.second)
		k.want(h.Path("etc/apt/trusted.gpg"))
		k.want(h.Path("etc/apt/trusted.gpg.d/*"), k.firstID, k.secondID)
	})
	t.Run("is downloaded once", func(t *testing.T) {
		var downloads atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			downloads.Add(1)
			fmt.Fprint(w, k.second)
		}))
		defer server.Close()
		h := newHost(t, debian)
		h.Write("etc/apt/", "")
		result := h.Apply("pkgrepo.managed", "name", "deb http://a one main", "key_url", server.URL, "refresh", false)
		if result.Outcome != state.Succeeded || downloads.Load() != 1 {
			t.Errorf("%d downloads: %s", downloads.Load(), result.Comment)
		}
	})
	t.Run("absent needs no apt-key", func(t *testing.T) {
		testkit.StandIn(t, "apt-get", "")
		testkit.StandIn(t, "apt-key", "exit 127")
		h := newHost(t, debian)
		h.Write("etc/apt/sources.list", "deb http://a one main\n")
		ring := h.Write("etc/apt/trusted.gpg", k.gpg("--export"))
		h.Write("etc/apt/trusted.gpg.d/own.asc", k.second)
		h.Fails("keyid must be", "pkgrepo.absent", "name", "deb http://a one main", "keyid", "vendor")
		h.Converge("pkgrepo.absent", "name", "deb http://a one main", "keyid", "0x"+strings.ToLower(k.secondID[24:]))
		k.want(ring, k.firstID)
		k.want(h.Path("etc/apt/trusted.gpg.d/*"))
	})
}

func TestReadsDebiansKeyring(t *testing.T) {
	const path = "/usr/share/keyrings/debian-archive-keyring.gpg"
	content, err := os.ReadFile(path)
	if err != nil {
		testkit.Missing(t, path)
	}
	keys := testkit.Must(parseKeys(string(content)))
	ids := fingerprints(testkit.Must(shell.Output(t.Context(), testkit.NeedProgram(t, "gpg"), "--homedir", t.TempDir(), "--with-colons", "--show-keys", path)))
	if len(ids) < 2 {
		t.Fatalf("gpg found only %v", ids)
	}
	for _, id := range ids {
		if !slices.ContainsFunc(keys, func(key publicKey) bool { return key.hasID(id) }) {
			t.Errorf("none of the %d keys has the fingerprint %s", len(keys), id)
		}
	}
}
